/* Finds the MPI library that the program has loaded. */
#include "wrappers.h"
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

struct library mpi;

struct nth_module { int remaining; char name[4096]; };

static int name_nth_module(struct dl_phdr_info *module, size_t size, void *argument) {
    struct nth_module *wanted = argument;
    (void)size;
    return wanted->remaining-- == 0 && snprintf(wanted->name, sizeof wanted->name, "%s", module->dlpi_name) >= 0;
}

/* R and Python load MPI outside the global scope, where only its own handle finds its symbols.
 * PMPI_Comm_rank has no wrapper, so whichever module leads to it leads to MPI. */
static void *library_handle(void) {
    static void *_Atomic found;
    struct nth_module module;
    for (int n = 1; !found && (module.remaining = n, dl_iterate_phdr(name_nth_module, &module)); n++) {
        void *handle = dlopen(module.name, RTLD_LAZY | RTLD_NOLOAD);
        if (handle && dlsym(handle, "PMPI_Comm_rank")) found = handle;
        else if (handle) dlclose(handle);
    }
    return found;
}

/* The global scope goes first: another tool may wrap the function, and the program may hold the
 * only valid copy of a variable. */
static void *find_symbol(void *scope, const char *name) {
    void *symbol = dlsym(scope, name);
    if (!symbol && library_handle()) symbol = dlsym(library_handle(), name);
    dlerror();
    return symbol;
}

mpi_function find_function(const char *name) { return (mpi_function)find_symbol(RTLD_NEXT, name); }

/* Open MPI's handles are the addresses of its variables. MPICH's and its relatives' are numbers. */
#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)find_symbol(RTLD_DEFAULT, #global))
static const bool is_built_for_open_mpi = true;
#else
static const bool is_built_for_open_mpi = false;
#endif

bool open_library(void) {
    bool is_open_mpi = find_symbol(RTLD_DEFAULT, "ompi_mpi_comm_world"), is_whole = true;
    if (is_open_mpi != is_built_for_open_mpi) {
        give_up(is_open_mpi ? "The program uses Open MPI, but the recorder was built for another MPI. Set `mpicc` to Open MPI's compiler."
                            : "The recorder was built for Open MPI, but the program uses another MPI. Set `mpicc` to that MPI's compiler.");
        return false;
    }
#define FIND(name) is_whole &= !!(mpi.name = find_symbol(RTLD_NEXT, "PMPI_" #name));
    HELPERS(FIND)
    if (!is_whole) return give_up("The program's MPI is older than version 3 of the standard."), false;
    mpi.world = MPI_COMM_WORLD, mpi.self = MPI_COMM_SELF, mpi.no_communicator = MPI_COMM_NULL;
    mpi.no_request = MPI_REQUEST_NULL, mpi.no_type = MPI_DATATYPE_NULL;
    return mpi.Comm_group(mpi.world, &mpi.world_group) == MPI_SUCCESS;
}
