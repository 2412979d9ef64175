! Rank 1 does the argument's times the work in refine. BINDING chooses mpif.h, mpi or mpi_f08.
module work
  implicit none
contains
  subroutine smooth(value)
    double precision, intent(inout) :: value
    integer :: i
    do i = 1, 1500000
      value = value * 0.999999d0 + 0.5d0
    end do
  end subroutine

  subroutine refine(value, cells)
    double precision, intent(inout) :: value
    integer, intent(in) :: cells
    integer :: i
    do i = 1, cells
      value = value * 0.999998d0 + 0.25d0
    end do
  end subroutine
end module

program ring
  use work
#if BINDING == 2
  use mpi
#elif BINDING == 3
  use mpi_f08
#endif
  implicit none
#if BINDING == 1
  include 'mpif.h'
#endif
#if BINDING == 3
  type(MPI_Request) :: requests(2)
#else
  integer :: requests(2)
#endif
  integer :: rank, step, factor, error
  double precision :: value, received, total
  character(8) :: argument

  call get_command_argument(1, argument)
  read (argument, *) factor
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  value = rank
  do step = 1, 60
    call smooth(value)
    call refine(value, merge(factor, 1, rank == 1) * 1500000)
    call MPI_Irecv(received, 1, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &
                   requests(1), error)
    call MPI_Isend(value, 1, MPI_DOUBLE_PRECISION, 1 - rank, 7, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Allreduce(value, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
