/* The MPI functions that are recorded. The stubs and each adapter's wrappers come from this table.
 *
 *     CALL(name, parameters, before, after)
 *     POLL(name, parameters, before, after, found)
 *
 * A parameter's name decides its type (parameters.h). `before` runs ahead of the real call and may
 * replace a parameter; `after` runs if the call succeeded. Both see the call's state as `c`. A poll
 * for which `found` is false is folded away. */
#pragma once

/* clang-format off */

#define SEND_PARAMETERS sendbuf, count, type, dest, tag, comm
#define RECEIVE_PARAMETERS recvbuf, count, type, source, tag, comm
#define BLOCK_PARAMETERS sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype
#define REDUCE_PARAMETERS sendbuf, recvbuf, count, type, op
#define GATHERV_PARAMETERS sendbuf, sendcount, sendtype, recvbuf, recvcounts, rdispls, recvtype
#define SCATTERV_PARAMETERS sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcount, recvtype
#define ALLTOALLV_PARAMETERS \
    sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls, recvtype
#define ALLTOALLW_PARAMETERS \
    sendbuf, sendcounts, sdispls, sendtypes, recvbuf, recvcounts, rdispls, recvtypes

#define SENDS(CALL, blocking, started, persistent) \
    CALL(blocking, (SEND_PARAMETERS), on_send(c, comm, dest, tag, count, type), ) \
    CALL(started, (SEND_PARAMETERS, request), \
         on_send_start(c, comm, dest, tag, count, type), keep_request(c, *request)) \
    CALL(persistent, (SEND_PARAMETERS, request), , \
         on_persistent(OPERATION_SEND_START, comm, dest, tag, bytes_of(count, type), *request))

/* Since MPI 4, each of these also has a form for large counts. */
#define MPI_COUNTED_FUNCTIONS(CALL) \
    SENDS(CALL, Send, Isend, Send_init) \
    SENDS(CALL, Ssend, Issend, Ssend_init) \
    SENDS(CALL, Bsend, Ibsend, Bsend_init) \
    SENDS(CALL, Rsend, Irsend, Rsend_init) \
    CALL(Recv, (RECEIVE_PARAMETERS, status), \
         expect(c, comm, source, tag, &status), on_receive(c, OPERATION_RECEIVE, comm, status)) \
    CALL(Irecv, (RECEIVE_PARAMETERS, request), \
         on_post(c, comm, source, tag), keep_request(c, *request)) \
    CALL(Recv_init, (RECEIVE_PARAMETERS, request), , \
         on_persistent(OPERATION_POST, comm, source, tag, 0, *request)) \
    CALL(Sendrecv, \
         (sendbuf, sendcount, sendtype, dest, tag, recvbuf, recvcount, recvtype, source, recvtag, \
          comm, status), \
         (on_send(c, comm, dest, tag, sendcount, sendtype), \
          expect(c, comm, source, recvtag, &status)), \
         on_receive(c, OPERATION_RECEIVE, comm, status)) \
    CALL(Sendrecv_replace, (recvbuf, count, type, dest, tag, source, recvtag, comm, status), \
         (on_send(c, comm, dest, tag, count, type), expect(c, comm, source, recvtag, &status)), \
         on_receive(c, OPERATION_RECEIVE, comm, status)) \
    CALL(Mrecv, (recvbuf, count, type, message, status), \
         take_message(c, message), on_matched_receive(c)) \
    CALL(Imrecv, (recvbuf, count, type, message, request), \
         take_message(c, message), keep_request(c, *request)) \
    \
    CALL(Bcast, (recvbuf, count, type, root, comm), \
         on_bcast(c, comm, root, EACH_OF(count, type)), ) \
    CALL(Reduce, (REDUCE_PARAMETERS, root, comm), \
         on_gather(c, comm, root, NULL, EACH_OF(count, type), EACH_OF(count, type)), ) \
    CALL(Gather, (BLOCK_PARAMETERS, root, comm), \
         on_gather(c, comm, root, sendbuf, EACH_OF(sendcount, sendtype), \
                   EACH_OF(recvcount, recvtype)), ) \
    CALL(Gatherv, (GATHERV_PARAMETERS, root, comm), \
         on_gather(c, comm, root, sendbuf, EACH_OF(sendcount, sendtype), \
                   BY_RANK(recvcounts, recvtype)), ) \
    CALL(Scatter, (BLOCK_PARAMETERS, root, comm), \
         on_scatter(c, comm, root, recvbuf, EACH_OF(sendcount, sendtype), \
                    EACH_OF(recvcount, recvtype)), ) \
    CALL(Scatterv, (SCATTERV_PARAMETERS, root, comm), \
         on_scatter(c, comm, root, recvbuf, BY_RANK(sendcounts, sendtype), \
                    EACH_OF(recvcount, recvtype)), ) \
    CALL(Allreduce, (REDUCE_PARAMETERS, comm), on_allreduce(c, comm, EACH_OF(count, type)), ) \
    CALL(Allgather, (BLOCK_PARAMETERS, comm), \
         on_allgather(c, comm, sendbuf, EACH_OF(sendcount, sendtype), \
                      EACH_OF(recvcount, recvtype)), ) \
    CALL(Allgatherv, (GATHERV_PARAMETERS, comm), \
         on_allgather(c, comm, sendbuf, EACH_OF(sendcount, sendtype), \
                      BY_RANK(recvcounts, recvtype)), ) \
    CALL(Alltoall, (BLOCK_PARAMETERS, comm), \
         on_alltoall(c, comm, sendbuf, EACH_OF(sendcount, sendtype), \
                     EACH_OF(recvcount, recvtype)), ) \
    CALL(Alltoallv, (ALLTOALLV_PARAMETERS, comm), \
         on_alltoall(c, comm, sendbuf, BY_RANK(sendcounts, sendtype), \
                     BY_RANK(recvcounts, recvtype)), ) \
    CALL(Alltoallw, (ALLTOALLW_PARAMETERS, comm), \
         on_alltoall(c, comm, sendbuf, TYPED_BY_RANK(sendcounts, sendtypes), \
                     TYPED_BY_RANK(recvcounts, recvtypes)), ) \
    CALL(Reduce_scatter, (sendbuf, recvbuf, recvcounts, type, op, comm), \
         on_reduce_scatter(c, comm, BY_RANK(recvcounts, type)), ) \
    CALL(Reduce_scatter_block, (REDUCE_PARAMETERS, comm), \
         on_reduce_scatter(c, comm, EACH_OF(count, type)), ) \
    CALL(Scan, (REDUCE_PARAMETERS, comm), on_scan(c, comm, bytes_of(count, type), 1), ) \
    CALL(Exscan, (REDUCE_PARAMETERS, comm), on_scan(c, comm, bytes_of(count, type), 0), ) \
    \
    CALL(Ibcast, (recvbuf, count, type, root, comm, request), , ) \
    CALL(Ireduce, (REDUCE_PARAMETERS, root, comm, request), , ) \
    CALL(Igather, (BLOCK_PARAMETERS, root, comm, request), , ) \
    CALL(Igatherv, (GATHERV_PARAMETERS, root, comm, request), , ) \
    CALL(Iscatter, (BLOCK_PARAMETERS, root, comm, request), , ) \
    CALL(Iscatterv, (SCATTERV_PARAMETERS, root, comm, request), , ) \
    CALL(Iallreduce, (REDUCE_PARAMETERS, comm, request), , ) \
    CALL(Iallgather, (BLOCK_PARAMETERS, comm, request), , ) \
    CALL(Iallgatherv, (GATHERV_PARAMETERS, comm, request), , ) \
    CALL(Ialltoall, (BLOCK_PARAMETERS, comm, request), , ) \
    CALL(Ialltoallv, (ALLTOALLV_PARAMETERS, comm, request), , ) \
    CALL(Ialltoallw, (ALLTOALLW_PARAMETERS, comm, request), , ) \
    CALL(Ireduce_scatter, (sendbuf, recvbuf, recvcounts, type, op, comm, request), , ) \
    CALL(Ireduce_scatter_block, (REDUCE_PARAMETERS, comm, request), , ) \
    CALL(Iscan, (REDUCE_PARAMETERS, comm, request), , ) \
    CALL(Iexscan, (REDUCE_PARAMETERS, comm, request), , ) \
    CALL(Neighbor_allgather, (BLOCK_PARAMETERS, comm), , ) \
    CALL(Neighbor_allgatherv, (GATHERV_PARAMETERS, comm), , ) \
    CALL(Neighbor_alltoall, (BLOCK_PARAMETERS, comm), , ) \
    CALL(Neighbor_alltoallv, (ALLTOALLV_PARAMETERS, comm), , )

#define MAKES(CALL, name, ...) \
    CALL(name, (comm, __VA_ARGS__), on_barrier(c, comm), on_new_communicator(comm, *newcomm))

#define FILE_ACCESS(CALL, name, buffer) \
    CALL(name, (file, buffer, count, type, status), , ) \
    CALL(name##_all, (file, buffer, count, type, status), , ) \
    CALL(name##_ordered, (file, buffer, count, type, status), , ) \
    CALL(name##_shared, (file, buffer, count, type, status), , ) \
    CALL(name##_at, (file, offset, buffer, count, type, status), , ) \
    CALL(name##_at_all, (file, offset, buffer, count, type, status), , )

#define MPI_OTHER_FUNCTIONS(CALL, POLL) \
    CALL(Init, (argc, argv), , on_init()) \
    CALL(Init_thread, (argc, argv, mode, provided), , on_init()) \
    CALL(Finalize, (), , on_finalize()) \
    CALL(Abort, (comm, code), , ) \
    CALL(Barrier, (comm), on_barrier(c, comm), ) \
    CALL(Ibarrier, (comm, request), , ) \
    CALL(Buffer_detach, (recvbuf, buffer_size), , ) \
    \
    CALL(Probe, (source, tag, comm, status), \
         expect(c, comm, source, tag, &status), on_receive(c, OPERATION_PROBE, comm, status)) \
    POLL(Iprobe, (source, tag, comm, flag, status), , , *flag) \
    CALL(Mprobe, (source, tag, comm, message, status), expect(c, comm, source, tag, &status), \
         (on_receive(c, OPERATION_PROBE, comm, status), on_match(c, comm, *message, status))) \
    POLL(Improbe, (source, tag, comm, flag, message, status), \
         need_status(c, &status), on_match(c, comm, *message, status), *flag) \
    CALL(Start, (request), on_start(c, 1, request), ) \
    CALL(Startall, (length, request), on_start(c, length, request), ) \
    CALL(Cancel, (request), on_cancel(request), ) \
    CALL(Request_free, (request), on_request_free(c, request), ) \
    POLL(Request_get_status, (inspected, flag, status), , , *flag) \
    CALL(Wait, (request, status), \
         watch_any(c, 1, request, &status), on_finish(c, 1, NULL, status)) \
    CALL(Waitany, (length, request, indices, status), \
         watch_any(c, length, request, &status), on_finish(c, 1, indices, status)) \
    CALL(Waitall, (length, request, status), \
         watch_all(c, length, request, &status), on_finish(c, length, NULL, status)) \
    CALL(Waitsome, (length, request, outcount, indices, status), \
         watch_all(c, length, request, &status), on_finish(c, *outcount, indices, status)) \
    POLL(Test, (request, flag, status), \
         watch_any(c, 1, request, &status), on_finish(c, 1, NULL, status), \
         *flag && watches_any(c)) \
    POLL(Testany, (length, request, indices, flag, status), \
         watch_any(c, length, request, &status), on_finish(c, 1, indices, status), \
         *flag && *indices != MPI_UNDEFINED) \
    POLL(Testall, (length, request, flag, status), \
         watch_all(c, length, request, &status), on_finish(c, length, NULL, status), \
         *flag && watches_any(c)) \
    POLL(Testsome, (length, request, outcount, indices, status), \
         watch_all(c, length, request, &status), on_finish(c, *outcount, indices, status), \
         *outcount > 0) \
    \
    CALL(Comm_dup, (comm, newcomm), on_barrier(c, comm), on_duplicate(comm, *newcomm)) \
    CALL(Comm_dup_with_info, (comm, info, newcomm), \
         on_barrier(c, comm), on_duplicate(comm, *newcomm)) \
    CALL(Comm_idup, (comm, newcomm, request), , on_duplicate(comm, *newcomm)) \
    MAKES(CALL, Comm_split, color, key, newcomm) \
    MAKES(CALL, Comm_split_type, color, key, info, newcomm) \
    MAKES(CALL, Comm_create, group, newcomm) \
    MAKES(CALL, Cart_create, length, sizes, periods, reorder, newcomm) \
    MAKES(CALL, Cart_sub, sizes, newcomm) \
    MAKES(CALL, Graph_create, length, sizes, dests, reorder, newcomm) \
    MAKES(CALL, Dist_graph_create, length, sources, sizes, dests, weights, info, reorder, newcomm) \
    MAKES(CALL, Dist_graph_create_adjacent, length, sources, weights, dest_length, dests, \
          dest_weights, info, reorder, newcomm) \
    MAKES(CALL, Intercomm_merge, key, newcomm) \
    CALL(Comm_create_group, (comm, group, tag, newcomm), , on_new_communicator(comm, *newcomm)) \
    CALL(Intercomm_create, (comm, root, peer_comm, dest, tag, newcomm), , \
         on_new_communicator(mpi.comm_null, *newcomm)) \
    CALL(Comm_free, (old_comm), on_communicator_free(old_comm), ) \
    CALL(Comm_disconnect, (old_comm), on_communicator_free(old_comm), ) \
    \
    CALL(Win_create, (recvbuf, extent, unit, info, comm, window_place), , ) \
    CALL(Win_allocate, (extent, unit, info, comm, recvbuf, window_place), , ) \
    CALL(Win_allocate_shared, (extent, unit, info, comm, recvbuf, window_place), , ) \
    CALL(Win_create_dynamic, (info, comm, window_place), , ) \
    CALL(Win_free, (window_place), , ) \
    CALL(Win_fence, (assertion, window), , ) \
    CALL(Win_post, (group, assertion, window), , ) \
    CALL(Win_start, (group, assertion, window), , ) \
    CALL(Win_complete, (window), , ) \
    CALL(Win_wait, (window), , ) \
    POLL(Win_test, (window, flag), , , *flag) \
    CALL(Win_lock, (mode, dest, assertion, window), , ) \
    CALL(Win_lock_all, (assertion, window), , ) \
    CALL(Win_unlock, (dest, window), , ) \
    CALL(Win_unlock_all, (window), , ) \
    CALL(Win_flush, (dest, window), , ) \
    CALL(Win_flush_all, (window), , ) \
    CALL(Win_flush_local, (dest, window), , ) \
    CALL(Win_flush_local_all, (window), , ) \
    \
    CALL(File_open, (comm, text, mode, info, file_place), , ) \
    CALL(File_close, (file_place), , ) \
    CALL(File_sync, (file), , ) \
    CALL(File_set_view, (file, offset, type, filetype, text, info), , ) \
    FILE_ACCESS(CALL, File_read, recvbuf) \
    FILE_ACCESS(CALL, File_write, sendbuf)

/* Every function, as EACH(name, ...), and the forms for large counts as LARGE(name, ...). */
#define MPI_ALL_FUNCTIONS(EACH, LARGE) \
    MPI_COUNTED_FUNCTIONS(EACH) MPI_OTHER_FUNCTIONS(EACH, EACH) MPI_COUNTED_FUNCTIONS(LARGE)

/* clang-format on */
