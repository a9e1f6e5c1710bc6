! A few calls through one Fortran binding, on 2 ranks: -DMPIF_H, -DUSE_MPI or -DUSE_MPI_F08.
module binding
#if defined(USE_MPI_F08)
#define HANDLE(kind) type(kind)
  use mpi_f08
#elif defined(USE_MPI)
#define HANDLE(kind) integer
  use mpi
#else
#define HANDLE(kind) integer
  include 'mpif.h'
#endif
  integer :: rank, peer, error
  integer :: outgoing(64), incoming(64)
end module

subroutine exchange()
  use binding
  implicit none
  HANDLE(MPI_Request) :: requests(2)
  call MPI_Irecv(incoming, 3, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, requests(1), error) ! @first_receive
  call MPI_Irecv(incoming(9:), 5, MPI_INTEGER, peer, 1, MPI_COMM_WORLD, requests(2), error) ! @second_receive
  call MPI_Send(outgoing, 3, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, error) ! @first_send
  call MPI_Send(outgoing, 5, MPI_INTEGER, peer, 1, MPI_COMM_WORLD, error) ! @second_send
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error) ! @wait
  outgoing = outgoing + 1
end subroutine

subroutine share()
  use binding
  implicit none
  HANDLE(MPI_Request) :: request
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, incoming, 7, MPI_INTEGER, MPI_COMM_WORLD, error) ! @gather
  call MPI_Bcast(incoming, 11, MPI_INTEGER, 1, MPI_COMM_WORLD, error) ! @broadcast
  call MPI_Send_init(outgoing, 13, MPI_INTEGER, peer, 2, MPI_COMM_WORLD, request, error) ! @prepare
  call MPI_Start(request, error) ! @start
  call MPI_Recv(incoming(20:), 13, MPI_INTEGER, peer, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error) ! @receive
  call MPI_Wait(request, MPI_STATUS_IGNORE, error) ! @complete
  outgoing = 0
end subroutine

program ring
  use binding
  implicit none
  integer :: round
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  peer = 1 - rank
  outgoing = 100 * peer
  incoming = 0
  do round = 1, 10
    call exchange()
  end do
  call share()
  if (rank == 0) print '(i0)', sum(incoming)
  call MPI_Finalize(error)
end program
