/* The MPI functions that are recorded. A row gives the name as C and as Fortran spell it, the
 * number of arguments in C, the class, the shim's handler and a detail for that handler.
 *
 * A DATA function takes a buffer or a size, so it has forms for large counts and array descriptors
 * too. A POLL's detail is the argument that says whether it found anything. An MPI need not have
 * every row. */
#pragma once

/* clang-format off */
#define PPW_MPI_FUNCTIONS(PLAIN, DATA, POLL) \
    /* Start and end */ \
    PLAIN(Init, init, 2, GLOBAL_SYNC, init, 0) \
    PLAIN(Init_thread, init_thread, 4, GLOBAL_SYNC, init, 0) \
    PLAIN(Finalize, finalize, 0, GLOBAL_SYNC, finalize, 0) \
    PLAIN(Abort, abort, 2, GLOBAL_SYNC, timed, 0) \
    /* Point to point */ \
    DATA(Send, send, 6, OUTBOUND, send, BLOCKING) \
    DATA(Isend, isend, 7, OUTBOUND, send, IMMEDIATE) \
    DATA(Send_init, send_init, 7, OUTBOUND, send, PERSISTENT) \
    DATA(Bsend, bsend, 6, OUTBOUND, send, BLOCKING) \
    DATA(Ibsend, ibsend, 7, OUTBOUND, send, IMMEDIATE) \
    DATA(Bsend_init, bsend_init, 7, OUTBOUND, send, PERSISTENT) \
    DATA(Ssend, ssend, 6, OUTBOUND, send, BLOCKING) \
    DATA(Issend, issend, 7, OUTBOUND, send, IMMEDIATE) \
    DATA(Ssend_init, ssend_init, 7, OUTBOUND, send, PERSISTENT) \
    DATA(Rsend, rsend, 6, OUTBOUND, send, BLOCKING) \
    DATA(Irsend, irsend, 7, OUTBOUND, send, IMMEDIATE) \
    DATA(Rsend_init, rsend_init, 7, OUTBOUND, send, PERSISTENT) \
    DATA(Recv, recv, 7, INBOUND, receive, BLOCKING) \
    DATA(Irecv, irecv, 7, INBOUND, receive, IMMEDIATE) \
    DATA(Recv_init, recv_init, 7, INBOUND, receive, PERSISTENT) \
    DATA(Sendrecv, sendrecv, 12, INBOUND, exchange, BLOCKING) \
    DATA(Isendrecv, isendrecv, 12, OUTBOUND, exchange, IMMEDIATE) \
    DATA(Sendrecv_replace, sendrecv_replace, 9, INBOUND, exchange, BLOCKING) \
    DATA(Isendrecv_replace, isendrecv_replace, 9, OUTBOUND, exchange, IMMEDIATE) \
    DATA(Psend_init, psend_init, 9, OUTBOUND, partitioned_send, PERSISTENT) \
    DATA(Precv_init, precv_init, 9, INBOUND, partitioned_receive, PERSISTENT) \
    PLAIN(Pready, pready, 2, OUTBOUND, timed, 0) \
    PLAIN(Pready_range, pready_range, 3, OUTBOUND, timed, 0) \
    PLAIN(Pready_list, pready_list, 3, OUTBOUND, timed, 0) \
    POLL(Parrived, parrived, 3, INBOUND, poll, 2) \
    PLAIN(Probe, probe, 4, INBOUND, probe, 0) \
    POLL(Iprobe, iprobe, 5, INBOUND, poll, 3) \
    PLAIN(Mprobe, mprobe, 5, INBOUND, match, 0) \
    POLL(Improbe, improbe, 6, INBOUND, match, 3) \
    DATA(Mrecv, mrecv, 5, INBOUND, receive_matched, BLOCKING) \
    DATA(Imrecv, imrecv, 5, INBOUND, receive_matched, IMMEDIATE) \
    DATA(Buffer_detach, buffer_detach, 2, OUTBOUND, timed, 0) \
    /* Requests */ \
    PLAIN(Start, start, 1, OUTBOUND, start, 0) \
    PLAIN(Startall, startall, 2, OUTBOUND, start, 0) \
    PLAIN(Wait, wait, 2, PEER_SYNC, complete_one, 0) \
    POLL(Test, test, 3, PEER_SYNC, complete_one, 1) \
    PLAIN(Waitany, waitany, 4, PEER_SYNC, complete_any, 0) \
    POLL(Testany, testany, 5, PEER_SYNC, complete_any, 3) \
    PLAIN(Waitall, waitall, 3, PEER_SYNC, complete_all, 0) \
    POLL(Testall, testall, 4, PEER_SYNC, complete_all, 2) \
    PLAIN(Waitsome, waitsome, 5, PEER_SYNC, complete_some, 0) \
    POLL(Testsome, testsome, 5, PEER_SYNC, complete_some, 2) \
    POLL(Request_get_status, request_get_status, 3, PEER_SYNC, poll, 1) \
    PLAIN(Cancel, cancel, 1, PEER_SYNC, cancel, 0) \
    PLAIN(Request_free, request_free, 1, PEER_SYNC, free_request, 0) \
    /* Collectives */ \
    PLAIN(Barrier, barrier, 1, GLOBAL_SYNC, collective, SHAPE(BARRIER, BLOCKING)) \
    PLAIN(Ibarrier, ibarrier, 2, GLOBAL_SYNC, collective, SHAPE(BARRIER, IMMEDIATE)) \
    PLAIN(Barrier_init, barrier_init, 3, GLOBAL_SYNC, collective, SHAPE(BARRIER, PERSISTENT)) \
    DATA(Bcast, bcast, 5, GLOBAL_SYNC, collective, SHAPE(BCAST, BLOCKING)) \
    DATA(Ibcast, ibcast, 6, GLOBAL_SYNC, collective, SHAPE(BCAST, IMMEDIATE)) \
    DATA(Bcast_init, bcast_init, 7, GLOBAL_SYNC, collective, SHAPE(BCAST, PERSISTENT)) \
    DATA(Gather, gather, 8, GLOBAL_SYNC, collective, SHAPE(GATHER, BLOCKING)) \
    DATA(Igather, igather, 9, GLOBAL_SYNC, collective, SHAPE(GATHER, IMMEDIATE)) \
    DATA(Gather_init, gather_init, 10, GLOBAL_SYNC, collective, SHAPE(GATHER, PERSISTENT)) \
    DATA(Gatherv, gatherv, 9, GLOBAL_SYNC, collective, SHAPE(GATHERV, BLOCKING)) \
    DATA(Igatherv, igatherv, 10, GLOBAL_SYNC, collective, SHAPE(GATHERV, IMMEDIATE)) \
    DATA(Gatherv_init, gatherv_init, 11, GLOBAL_SYNC, collective, SHAPE(GATHERV, PERSISTENT)) \
    DATA(Scatter, scatter, 8, GLOBAL_SYNC, collective, SHAPE(SCATTER, BLOCKING)) \
    DATA(Iscatter, iscatter, 9, GLOBAL_SYNC, collective, SHAPE(SCATTER, IMMEDIATE)) \
    DATA(Scatter_init, scatter_init, 10, GLOBAL_SYNC, collective, SHAPE(SCATTER, PERSISTENT)) \
    DATA(Scatterv, scatterv, 9, GLOBAL_SYNC, collective, SHAPE(SCATTERV, BLOCKING)) \
    DATA(Iscatterv, iscatterv, 10, GLOBAL_SYNC, collective, SHAPE(SCATTERV, IMMEDIATE)) \
    DATA(Scatterv_init, scatterv_init, 11, GLOBAL_SYNC, collective, SHAPE(SCATTERV, PERSISTENT)) \
    DATA(Allgather, allgather, 7, GLOBAL_SYNC, collective, SHAPE(ALLGATHER, BLOCKING)) \
    DATA(Iallgather, iallgather, 8, GLOBAL_SYNC, collective, SHAPE(ALLGATHER, IMMEDIATE)) \
    DATA(Allgather_init, allgather_init, 9, GLOBAL_SYNC, collective, SHAPE(ALLGATHER, PERSISTENT)) \
    DATA(Allgatherv, allgatherv, 8, GLOBAL_SYNC, collective, SHAPE(ALLGATHERV, BLOCKING)) \
    DATA(Iallgatherv, iallgatherv, 9, GLOBAL_SYNC, collective, SHAPE(ALLGATHERV, IMMEDIATE)) \
    DATA(Allgatherv_init, allgatherv_init, 10, GLOBAL_SYNC, collective, SHAPE(ALLGATHERV, PERSISTENT)) \
    DATA(Alltoall, alltoall, 7, GLOBAL_SYNC, collective, SHAPE(ALLTOALL, BLOCKING)) \
    DATA(Ialltoall, ialltoall, 8, GLOBAL_SYNC, collective, SHAPE(ALLTOALL, IMMEDIATE)) \
    DATA(Alltoall_init, alltoall_init, 9, GLOBAL_SYNC, collective, SHAPE(ALLTOALL, PERSISTENT)) \
    DATA(Alltoallv, alltoallv, 9, GLOBAL_SYNC, collective, SHAPE(ALLTOALLV, BLOCKING)) \
    DATA(Ialltoallv, ialltoallv, 10, GLOBAL_SYNC, collective, SHAPE(ALLTOALLV, IMMEDIATE)) \
    DATA(Alltoallv_init, alltoallv_init, 11, GLOBAL_SYNC, collective, SHAPE(ALLTOALLV, PERSISTENT)) \
    DATA(Alltoallw, alltoallw, 9, GLOBAL_SYNC, collective, SHAPE(ALLTOALLW, BLOCKING)) \
    DATA(Ialltoallw, ialltoallw, 10, GLOBAL_SYNC, collective, SHAPE(ALLTOALLW, IMMEDIATE)) \
    DATA(Alltoallw_init, alltoallw_init, 11, GLOBAL_SYNC, collective, SHAPE(ALLTOALLW, PERSISTENT)) \
    DATA(Reduce, reduce, 7, GLOBAL_SYNC, collective, SHAPE(REDUCE, BLOCKING)) \
    DATA(Ireduce, ireduce, 8, GLOBAL_SYNC, collective, SHAPE(REDUCE, IMMEDIATE)) \
    DATA(Reduce_init, reduce_init, 9, GLOBAL_SYNC, collective, SHAPE(REDUCE, PERSISTENT)) \
    DATA(Allreduce, allreduce, 6, GLOBAL_SYNC, collective, SHAPE(ALLREDUCE, BLOCKING)) \
    DATA(Iallreduce, iallreduce, 7, GLOBAL_SYNC, collective, SHAPE(ALLREDUCE, IMMEDIATE)) \
    DATA(Allreduce_init, allreduce_init, 8, GLOBAL_SYNC, collective, SHAPE(ALLREDUCE, PERSISTENT)) \
    DATA(Reduce_scatter, reduce_scatter, 6, GLOBAL_SYNC, collective, SHAPE(REDUCE_SCATTER, BLOCKING)) \
    DATA(Ireduce_scatter, ireduce_scatter, 7, GLOBAL_SYNC, collective, SHAPE(REDUCE_SCATTER, IMMEDIATE)) \
    DATA(Reduce_scatter_init, reduce_scatter_init, 8, GLOBAL_SYNC, collective, SHAPE(REDUCE_SCATTER, PERSISTENT)) \
    DATA(Reduce_scatter_block, reduce_scatter_block, 6, GLOBAL_SYNC, collective, SHAPE(REDUCE_SCATTER_BLOCK, BLOCKING)) \
    DATA(Ireduce_scatter_block, ireduce_scatter_block, 7, GLOBAL_SYNC, collective, SHAPE(REDUCE_SCATTER_BLOCK, IMMEDIATE)) \
    DATA(Reduce_scatter_block_init, reduce_scatter_block_init, 8, GLOBAL_SYNC, collective, SHAPE(REDUCE_SCATTER_BLOCK, PERSISTENT)) \
    DATA(Scan, scan, 6, GLOBAL_SYNC, collective, SHAPE(SCAN, BLOCKING)) \
    DATA(Iscan, iscan, 7, GLOBAL_SYNC, collective, SHAPE(SCAN, IMMEDIATE)) \
    DATA(Scan_init, scan_init, 8, GLOBAL_SYNC, collective, SHAPE(SCAN, PERSISTENT)) \
    DATA(Exscan, exscan, 6, GLOBAL_SYNC, collective, SHAPE(SCAN, BLOCKING)) \
    DATA(Iexscan, iexscan, 7, GLOBAL_SYNC, collective, SHAPE(SCAN, IMMEDIATE)) \
    DATA(Exscan_init, exscan_init, 8, GLOBAL_SYNC, collective, SHAPE(SCAN, PERSISTENT)) \
    DATA(Neighbor_allgather, neighbor_allgather, 7, PEER_SYNC, neighbours, SHAPE(ALLGATHER, BLOCKING)) \
    DATA(Ineighbor_allgather, ineighbor_allgather, 8, PEER_SYNC, neighbours, SHAPE(ALLGATHER, IMMEDIATE)) \
    DATA(Neighbor_allgather_init, neighbor_allgather_init, 9, PEER_SYNC, neighbours, SHAPE(ALLGATHER, PERSISTENT)) \
    DATA(Neighbor_allgatherv, neighbor_allgatherv, 8, PEER_SYNC, neighbours, SHAPE(ALLGATHERV, BLOCKING)) \
    DATA(Ineighbor_allgatherv, ineighbor_allgatherv, 9, PEER_SYNC, neighbours, SHAPE(ALLGATHERV, IMMEDIATE)) \
    DATA(Neighbor_allgatherv_init, neighbor_allgatherv_init, 10, PEER_SYNC, neighbours, SHAPE(ALLGATHERV, PERSISTENT)) \
    DATA(Neighbor_alltoall, neighbor_alltoall, 7, PEER_SYNC, neighbours, SHAPE(ALLTOALL, BLOCKING)) \
    DATA(Ineighbor_alltoall, ineighbor_alltoall, 8, PEER_SYNC, neighbours, SHAPE(ALLTOALL, IMMEDIATE)) \
    DATA(Neighbor_alltoall_init, neighbor_alltoall_init, 9, PEER_SYNC, neighbours, SHAPE(ALLTOALL, PERSISTENT)) \
    DATA(Neighbor_alltoallv, neighbor_alltoallv, 9, PEER_SYNC, neighbours, SHAPE(ALLTOALLV, BLOCKING)) \
    DATA(Ineighbor_alltoallv, ineighbor_alltoallv, 10, PEER_SYNC, neighbours, SHAPE(ALLTOALLV, IMMEDIATE)) \
    DATA(Neighbor_alltoallv_init, neighbor_alltoallv_init, 11, PEER_SYNC, neighbours, SHAPE(ALLTOALLV, PERSISTENT)) \
    DATA(Neighbor_alltoallw, neighbor_alltoallw, 9, PEER_SYNC, neighbours, SHAPE(ALLTOALLW, BLOCKING)) \
    DATA(Ineighbor_alltoallw, ineighbor_alltoallw, 10, PEER_SYNC, neighbours, SHAPE(ALLTOALLW, IMMEDIATE)) \
    DATA(Neighbor_alltoallw_init, neighbor_alltoallw_init, 11, PEER_SYNC, neighbours, SHAPE(ALLTOALLW, PERSISTENT)) \
    /* Communicators */ \
    PLAIN(Comm_dup, comm_dup, 2, GLOBAL_SYNC, derive, 0) \
    PLAIN(Comm_dup_with_info, comm_dup_with_info, 3, GLOBAL_SYNC, derive, 0) \
    PLAIN(Comm_create, comm_create, 3, GLOBAL_SYNC, derive, 0) \
    PLAIN(Comm_split, comm_split, 4, GLOBAL_SYNC, derive, 0) \
    PLAIN(Comm_split_type, comm_split_type, 5, GLOBAL_SYNC, derive, 0) \
    PLAIN(Cart_create, cart_create, 6, GLOBAL_SYNC, derive, 0) \
    PLAIN(Cart_sub, cart_sub, 3, GLOBAL_SYNC, derive, 0) \
    PLAIN(Graph_create, graph_create, 6, GLOBAL_SYNC, derive, 0) \
    PLAIN(Dist_graph_create, dist_graph_create, 9, GLOBAL_SYNC, derive, 0) \
    PLAIN(Dist_graph_create_adjacent, dist_graph_create_adjacent, 10, GLOBAL_SYNC, derive, 0) \
    PLAIN(Intercomm_merge, intercomm_merge, 3, GLOBAL_SYNC, derive, 0) \
    PLAIN(Comm_idup, comm_idup, 3, GLOBAL_SYNC, duplicate, 0) \
    PLAIN(Comm_idup_with_info, comm_idup_with_info, 4, GLOBAL_SYNC, duplicate, 0) \
    PLAIN(Comm_create_group, comm_create_group, 4, GLOBAL_SYNC, derive_group, 0) \
    PLAIN(Intercomm_create, intercomm_create, 6, GLOBAL_SYNC, connect, 0) \
    PLAIN(Comm_accept, comm_accept, 5, GLOBAL_SYNC, connect, 0) \
    PLAIN(Comm_connect, comm_connect, 5, GLOBAL_SYNC, connect, 0) \
    PLAIN(Comm_join, comm_join, 2, GLOBAL_SYNC, connect, 0) \
    PLAIN(Comm_spawn, comm_spawn, 8, GLOBAL_SYNC, timed, 0) \
    PLAIN(Comm_spawn_multiple, comm_spawn_multiple, 9, GLOBAL_SYNC, timed, 0) \
    PLAIN(Comm_set_name, comm_set_name, 2, COMPUTE, name_communicator, 0) \
    PLAIN(Comm_free, comm_free, 1, GLOBAL_SYNC, free_communicator, 0) \
    PLAIN(Comm_disconnect, comm_disconnect, 1, GLOBAL_SYNC, free_communicator, 0) \
    /* One-sided */ \
    DATA(Win_create, win_create, 6, GLOBAL_SYNC, create_window, 4) \
    DATA(Win_allocate, win_allocate, 6, GLOBAL_SYNC, create_window, 3) \
    DATA(Win_allocate_shared, win_allocate_shared, 6, GLOBAL_SYNC, create_window, 3) \
    PLAIN(Win_create_dynamic, win_create_dynamic, 3, GLOBAL_SYNC, create_window, 1) \
    PLAIN(Win_free, win_free, 1, GLOBAL_SYNC, free_window, 0) \
    DATA(Put, put, 8, OUTBOUND, put, BLOCKING) \
    DATA(Rput, rput, 9, OUTBOUND, put, IMMEDIATE) \
    DATA(Get, get, 8, INBOUND, get, BLOCKING) \
    DATA(Rget, rget, 9, INBOUND, get, IMMEDIATE) \
    DATA(Accumulate, accumulate, 9, OUTBOUND, accumulate, BLOCKING) \
    DATA(Raccumulate, raccumulate, 10, OUTBOUND, accumulate, IMMEDIATE) \
    DATA(Get_accumulate, get_accumulate, 12, INBOUND, get_accumulate, BLOCKING) \
    DATA(Rget_accumulate, rget_accumulate, 13, INBOUND, get_accumulate, IMMEDIATE) \
    DATA(Fetch_and_op, fetch_and_op, 7, INBOUND, atomic, 2) \
    DATA(Compare_and_swap, compare_and_swap, 7, INBOUND, atomic, 3) \
    PLAIN(Win_fence, win_fence, 2, GLOBAL_SYNC, fence, 0) \
    PLAIN(Win_lock, win_lock, 4, LOCK, lock, 0) \
    PLAIN(Win_unlock, win_unlock, 2, LOCK, unlock, 0) \
    PLAIN(Win_lock_all, win_lock_all, 2, LOCK, timed, 0) \
    PLAIN(Win_unlock_all, win_unlock_all, 1, LOCK, timed, 0) \
    PLAIN(Win_post, win_post, 3, PEER_SYNC, open_epoch, 0) \
    PLAIN(Win_start, win_start, 3, PEER_SYNC, open_epoch, 0) \
    PLAIN(Win_complete, win_complete, 1, PEER_SYNC, end_access, 0) \
    PLAIN(Win_wait, win_wait, 1, PEER_SYNC, end_exposure, 0) \
    PLAIN(Win_flush, win_flush, 2, PEER_SYNC, timed, 0) \
    PLAIN(Win_flush_all, win_flush_all, 1, PEER_SYNC, timed, 0) \
    PLAIN(Win_flush_local, win_flush_local, 2, PEER_SYNC, timed, 0) \
    PLAIN(Win_flush_local_all, win_flush_local_all, 1, PEER_SYNC, timed, 0) \
    POLL(Win_test, win_test, 2, PEER_SYNC, end_exposure, 1) \
    /* Files */ \
    PLAIN(File_open, file_open, 5, IO, open_file, 0) \
    PLAIN(File_close, file_close, 1, IO, close_file, 0) \
    PLAIN(File_delete, file_delete, 2, IO, timed, 0) \
    PLAIN(File_set_size, file_set_size, 2, IO, timed, 0) \
    PLAIN(File_preallocate, file_preallocate, 2, IO, timed, 0) \
    PLAIN(File_set_view, file_set_view, 6, IO, timed, 0) \
    PLAIN(File_sync, file_sync, 1, IO, timed, 0) \
    PLAIN(File_seek_shared, file_seek_shared, 3, IO, timed, 0) \
    DATA(File_read, file_read, 5, IO, read, BLOCKING) \
    DATA(File_iread, file_iread, 5, IO, read, IMMEDIATE) \
    DATA(File_read_at, file_read_at, 6, IO, read, BLOCKING) \
    DATA(File_iread_at, file_iread_at, 6, IO, read, IMMEDIATE) \
    DATA(File_read_shared, file_read_shared, 5, IO, read, BLOCKING) \
    DATA(File_iread_shared, file_iread_shared, 5, IO, read, IMMEDIATE) \
    DATA(File_read_all, file_read_all, 5, IO, read_all, BLOCKING) \
    DATA(File_iread_all, file_iread_all, 5, IO, read_all, IMMEDIATE) \
    DATA(File_read_at_all, file_read_at_all, 6, IO, read_all, BLOCKING) \
    DATA(File_iread_at_all, file_iread_at_all, 6, IO, read_all, IMMEDIATE) \
    DATA(File_read_ordered, file_read_ordered, 5, IO, read_all, BLOCKING) \
    DATA(File_read_all_begin, file_read_all_begin, 4, IO, begin_split, 0) \
    DATA(File_read_all_end, file_read_all_end, 3, IO, read, BLOCKING) \
    DATA(File_read_at_all_begin, file_read_at_all_begin, 5, IO, begin_split, 0) \
    DATA(File_read_at_all_end, file_read_at_all_end, 3, IO, read, BLOCKING) \
    DATA(File_read_ordered_begin, file_read_ordered_begin, 4, IO, begin_split, 0) \
    DATA(File_read_ordered_end, file_read_ordered_end, 3, IO, read, BLOCKING) \
    DATA(File_write, file_write, 5, IO, write, BLOCKING) \
    DATA(File_iwrite, file_iwrite, 5, IO, write, IMMEDIATE) \
    DATA(File_write_at, file_write_at, 6, IO, write, BLOCKING) \
    DATA(File_iwrite_at, file_iwrite_at, 6, IO, write, IMMEDIATE) \
    DATA(File_write_shared, file_write_shared, 5, IO, write, BLOCKING) \
    DATA(File_iwrite_shared, file_iwrite_shared, 5, IO, write, IMMEDIATE) \
    DATA(File_write_all, file_write_all, 5, IO, write_all, BLOCKING) \
    DATA(File_iwrite_all, file_iwrite_all, 5, IO, write_all, IMMEDIATE) \
    DATA(File_write_at_all, file_write_at_all, 6, IO, write_all, BLOCKING) \
    DATA(File_iwrite_at_all, file_iwrite_at_all, 6, IO, write_all, IMMEDIATE) \
    DATA(File_write_ordered, file_write_ordered, 5, IO, write_all, BLOCKING) \
    DATA(File_write_all_begin, file_write_all_begin, 4, IO, begin_split, 0) \
    DATA(File_write_all_end, file_write_all_end, 3, IO, write, BLOCKING) \
    DATA(File_write_at_all_begin, file_write_at_all_begin, 5, IO, begin_split, 0) \
    DATA(File_write_at_all_end, file_write_at_all_end, 3, IO, write, BLOCKING) \
    DATA(File_write_ordered_begin, file_write_ordered_begin, 4, IO, begin_split, 0) \
    DATA(File_write_ordered_end, file_write_ordered_end, 3, IO, write, BLOCKING)
/* clang-format on */

#define PPW_MPI_NUMBER(name, ...) PPW_MPI_##name,

enum ppw_mpi_function {
    PPW_MPI_FUNCTIONS(PPW_MPI_NUMBER, PPW_MPI_NUMBER, PPW_MPI_NUMBER) PPW_MPI_FUNCTION_COUNT
};
