# Installs MPI and the programs that the recorder is tried on, under Debian's names.

# Open MPI refuses root unless it is told twice.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

need_mpi() { need_programs mpicc:libopenmpi-dev mpirun:openmpi-bin; }

# need_files FILE:DEBIAN_PACKAGE...
need_files() {
  local pair packages=()
  for pair in "$@"; do
    compgen -G "${pair%%:*}" >/dev/null || packages+=("${pair##*:}")
  done
  [ ${#packages[@]} -eq 0 ] || apt_install "${packages[*]}" "${packages[@]}"
}

need_both_mpis() {
  need_programs mpirun.openmpi:openmpi-bin mpirun.mpich:mpich gfortran:gfortran
  need_files '/usr/lib/*/openmpi/include/mpi.h:libopenmpi-dev' \
    '/usr/include/*/mpich/mpi.h:libmpich-dev'
}

need_mpi_programs() {
  need_programs lmp:lammps hpcc:hpcc hostname:hostname
  need_files /usr/lib/R/site-library/Rmpi:r-cran-rmpi \
    /usr/lib/python3/dist-packages/mpi4py:python3-mpi4py
}
