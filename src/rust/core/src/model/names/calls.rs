//! The functions of the MPI standard, under the spellings of its bindings and of profilers.

use super::identifier;
use crate::model::mpi::c_name;
use once_cell::sync::Lazy;
use rustc_hash::FxHashSet;

/// The barrier that TAU puts before a collective, to time the waiting in it.
pub const COLLECTIVE_SYNC: &str = "MPI Collective Sync";

/// Each also has a non-blocking and a persistent form.
const COLLECTIVES: &str =
    "allgather allgatherv allreduce alltoall alltoallv alltoallw barrier bcast
    exscan gather gatherv neighbor_allgather neighbor_allgatherv neighbor_alltoall
    neighbor_alltoallv neighbor_alltoallw reduce reduce_scatter reduce_scatter_block scan scatter
    scatterv";

/// MPI 4.1 and what it has removed, by the start that the names share.
#[rustfmt::skip]
const FAMILIES: &[(&str, &str)] = &[
    ("", "abort accumulate address aint_add aint_diff alloc_mem bsend bsend_init cancel cartdim_get
        close_port compare_and_swap dims_create error_class error_string fetch_and_op finalize
        finalized free_mem get graphdims_get grequest_complete grequest_start ibsend improbe imrecv
        init init_thread initialized iprobe irecv irsend is_thread_main isend isendrecv
        isendrecv_replace issend keyval_create keyval_free lookup_name mprobe mrecv open_port pack
        pack_external pack_external_size pack_size parrived pcontrol pready pready_list pready_range
        precv_init probe psend_init publish_name put query_thread raccumulate recv recv_init
        reduce_local register_datarep rget rget_accumulate rput rsend rsend_init send send_init
        sendrecv sendrecv_replace ssend ssend_init start startall test test_cancelled testall
        testany testsome topo_test unpack unpack_external unpublish_name wait waitall waitany
        waitsome wtick wtime"),
    ("add_error_", "class code string"),
    ("attr_", "delete get put"),
    ("buffer_", "attach detach flush iflush"),
    ("cart_", "coords create get map rank shift sub"),
    ("comm_", "accept attach_buffer c2f call_errhandler compare connect create create_errhandler
        create_from_group create_group create_keyval delete_attr detach_buffer disconnect dup
        dup_with_info f2c flush_buffer free free_keyval get_attr get_errhandler get_info get_name
        get_parent group idup idup_with_info iflush_buffer join rank remote_group remote_size
        set_attr set_errhandler set_info set_name size spawn spawn_multiple split split_type
        test_inter"),
    ("dist_graph_", "create create_adjacent neighbors neighbors_count"),
    ("errhandler_", "c2f create f2c free get set"),
    ("file_", "c2f call_errhandler close create_errhandler delete f2c get_amode get_atomicity
        get_byte_offset get_errhandler get_group get_info get_position get_position_shared get_size
        get_type_extent get_view iread iread_all iread_at iread_at_all iread_shared iwrite
        iwrite_all iwrite_at iwrite_at_all iwrite_shared open preallocate read read_all
        read_all_begin read_all_end read_at read_at_all read_at_all_begin read_at_all_end
        read_ordered read_ordered_begin read_ordered_end read_shared seek seek_shared set_atomicity
        set_errhandler set_info set_size set_view sync write write_all write_all_begin write_all_end
        write_at write_at_all write_at_all_begin write_at_all_end write_ordered write_ordered_begin
        write_ordered_end write_shared"),
    ("get_", "accumulate address count elements elements_x hw_resource_info library_version
        processor_name version"),
    ("graph_", "create get map neighbors neighbors_count"),
    ("group_", "c2f compare difference excl f2c free from_session_pset incl intersection range_excl
        range_incl rank size translate_ranks union"),
    ("info_", "c2f create create_env delete dup f2c free get get_nkeys get_nthkey get_string
        get_valuelen set"),
    ("intercomm_", "create create_from_groups merge"),
    ("message_", "c2f f2c"),
    ("op_", "c2f commutative create f2c free"),
    ("remove_error_", "class code string"),
    ("request_", "c2f f2c free get_status get_status_all get_status_any get_status_some"),
    ("session_", "attach_buffer call_errhandler create_errhandler detach_buffer finalize
        flush_buffer get_errhandler get_info get_nth_pset get_num_psets get_pset_info iflush_buffer
        init set_errhandler"),
    ("status_", "c2f f2c get_error get_source get_tag set_cancelled set_elements set_elements_x
        set_error set_source set_tag"),
    ("type_", "c2f commit contiguous create_darray create_f90_complex create_f90_integer
        create_f90_real create_hindexed create_hindexed_block create_hvector create_indexed_block
        create_keyval create_resized create_struct create_subarray delete_attr dup extent f2c free
        free_keyval get_attr get_contents get_envelope get_extent get_extent_x get_name
        get_true_extent get_true_extent_x get_value_index hindexed hvector indexed lb match_size
        set_attr set_name size size_x struct ub vector"),
    ("win_", "allocate allocate_shared attach c2f call_errhandler complete create create_dynamic
        create_errhandler create_keyval delete_attr detach f2c fence flush flush_all flush_local
        flush_local_all free free_keyval get_attr get_errhandler get_group get_info get_name lock
        lock_all post set_attr set_errhandler set_info set_name shared_query start sync test unlock
        unlock_all wait"),
];

static CALLS: Lazy<FxHashSet<String>> = Lazy::new(|| {
    let collectives = COLLECTIVES
        .split_ascii_whitespace()
        .flat_map(|call| [call.to_owned(), format!("i{call}"), format!("{call}_init")]);
    let others = FAMILIES.iter().flat_map(|(start, ends)| {
        ends.split_ascii_whitespace().map(move |end| format!("{start}{end}"))
    });
    collectives.chain(others).collect()
});

/// The C name of a function of the MPI standard, however it is spelt. A user's function whose name
/// merely starts with `MPI_` is none.
pub fn mpi_call(name: &str) -> Option<String> {
    let name = identifier(name);
    if name == COLLECTIVE_SYNC {
        return Some(name.to_owned());
    }
    let (prefix, call) = name.strip_prefix(['P', 'p']).unwrap_or(name).split_at_checked(4)?;
    if !prefix.eq_ignore_ascii_case("mpi_") {
        return None;
    }
    let call = call.trim_end_matches('_').to_ascii_lowercase();
    let of_fortran = ["_f08ts", "_f08", "_fts", "_f", "_cptr"];
    let call = of_fortran.iter().find_map(|end| call.strip_suffix(end)).unwrap_or(&call);
    // MPI 4's large-count calls end in `_c`.
    CALLS.contains(call.strip_suffix("_c").unwrap_or(call)).then(|| c_name(call))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_c_name() {
        for name in [
            "MPI_Ibarrier",
            "MPI_Ibarrier()  ",
            "MPI_Ibarrier() C",
            "MPI_Ibarrier() [THROTTLED]",
            "int MPI_Ibarrier(MPI_Comm, MPI_Request *) C [{a.c} {1,1}-{2,1}]",
            "mpi_ibarrier_",
            "mpi_ibarrier__",
            "mpi_ibarrier_f08_",
            "MPI_IBARRIER",
            "PMPI_Ibarrier",
        ] {
            assert_eq!(mpi_call(name).as_deref(), Some("MPI_Ibarrier"), "{name}");
        }
        assert_eq!(mpi_call("MPI_Send_c").as_deref(), Some("MPI_Send_c"));
        assert_eq!(mpi_call("MPI Collective Sync  ").as_deref(), Some(COLLECTIVE_SYNC));
    }

    #[test]
    fn a_users_function_is_no_call() {
        for name in
            ["", "MPI_my_setup", "mpi_helper_", "mpi_comm_setup_", "net::MPI_Send()", "mpié"]
        {
            assert_eq!(mpi_call(name), None, "{name}");
        }
    }
}
