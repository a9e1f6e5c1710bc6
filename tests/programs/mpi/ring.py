"""The calls of ring.F90, through mpi4py."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
peer = 1 - world.rank
outgoing = memoryview(array("i", [100 * peer] * 64))
incoming = memoryview(array("i", [0] * 64))


def exchange():
    first = world.Irecv(incoming[:3], peer, 0)  # @first_receive
    second = world.Irecv(incoming[8:13], peer, 1)  # @second_receive
    world.Send(outgoing[:3], peer, 0)  # @first_send
    world.Send(outgoing[:5], peer, 1)  # @second_send
    MPI.Request.Waitall([first, second])  # @wait
    outgoing[:] = array("i", (item + 1 for item in outgoing))


def share():
    world.Allgather(MPI.IN_PLACE, incoming[:14])  # @gather
    world.Bcast(incoming[:11], 1)  # @broadcast
    request = world.Send_init(outgoing[:13], peer, 2)  # @prepare
    request.Start()  # @start
    world.Recv(incoming[19:32], peer, 2)  # @receive
    request.Wait()  # @complete


for _ in range(10):
    exchange()
share()
if world.rank == 0:
    print(sum(incoming))
