! One barrier each in a module procedure, an external procedure and the main program.
module grid
  use mpi
contains
  subroutine swap_halo()
    integer :: error
    call MPI_Barrier(MPI_COMM_WORLD, error) ! @swap_halo
  end subroutine
end module

subroutine mpi_exchange()
  use mpi
  integer :: error
  call MPI_Barrier(MPI_COMM_WORLD, error) ! @mpi_exchange
end subroutine

program weather
  use grid
  integer :: error
  call MPI_Init(error)
  call swap_halo()
  call mpi_exchange()
  call MPI_Barrier(MPI_COMM_WORLD, error) ! @weather
  call MPI_Finalize(error)
end program
