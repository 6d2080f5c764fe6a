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
         on_persistent(REQUEST_SEND, comm, dest, tag, bytes_of(count, type), *request))

#define COLLECTIVE(CALL, blocking, started, shape, part, ...) \
    CALL(blocking, (__VA_ARGS__), on_collective(c, part), ) \
    CALL(started, (__VA_ARGS__, request), \
         on_collective_start(c, shape, part), keep_request(c, *request)) \
    CALL(blocking##_init, (__VA_ARGS__, info, request), , \
         on_collective_init(c, shape, part, *request))

#define SENT EACH_OF(sendcount, sendtype)
#define RECEIVED EACH_OF(recvcount, recvtype)
#define SENT_BY_RANK BY_RANK(sendcounts, sendtype)
#define RECEIVED_BY_RANK BY_RANK(recvcounts, recvtype)
#define SENT_TYPED TYPED_BY_RANK(sendcounts, sendtypes)
#define RECEIVED_TYPED TYPED_BY_RANK(recvcounts, recvtypes)
#define TARGET_PARAMETERS dest, target_place, target_count, target_type

#define TRANSFER(CALL, plain, requested, kind, ...) \
    CALL(plain, (__VA_ARGS__, window), \
         on_transfer(c, kind, window, dest, bytes_of(count, type), false), ) \
    CALL(requested, (__VA_ARGS__, window, request), \
         on_transfer(c, kind, window, dest, bytes_of(count, type), true), \
         keep_request(c, *request))

#define MAKES_WINDOW(CALL, name, ...) \
    CALL(name, (__VA_ARGS__, window_place), \
         on_window_begin(c), on_window_made(c, comm, *window_place))

#define FILE_CALL(CALL, name, kind, ...) \
    CALL(name, (file, __VA_ARGS__), , on_file_access(c, kind, file, bytes_of(count, type)))

#define JOINT_FILE_CALL(CALL, name, kind, ...) \
    CALL(name, (file, __VA_ARGS__), \
         on_file_collective(c, file), on_file_access(c, kind, file, bytes_of(count, type)))

#define FILE_ACCESS(CALL, way, kind, buffer) \
    FILE_CALL(CALL, File_##way, kind, buffer, count, type, status) \
    JOINT_FILE_CALL(CALL, File_##way##_all, kind, buffer, count, type, status) \
    JOINT_FILE_CALL(CALL, File_##way##_ordered, kind, buffer, count, type, status) \
    FILE_CALL(CALL, File_##way##_shared, kind, buffer, count, type, status) \
    FILE_CALL(CALL, File_##way##_at, kind, offset, buffer, count, type, status) \
    JOINT_FILE_CALL(CALL, File_##way##_at_all, kind, offset, buffer, count, type, status) \
    FILE_CALL(CALL, File_##way##_all_begin, kind, buffer, count, type) \
    FILE_CALL(CALL, File_##way##_ordered_begin, kind, buffer, count, type) \
    FILE_CALL(CALL, File_##way##_at_all_begin, kind, offset, buffer, count, type) \
    FILE_CALL(CALL, File_i##way, kind, buffer, count, type, request) \
    FILE_CALL(CALL, File_i##way##_all, kind, buffer, count, type, request) \
    FILE_CALL(CALL, File_i##way##_shared, kind, buffer, count, type, request) \
    FILE_CALL(CALL, File_i##way##_at, kind, offset, buffer, count, type, request) \
    FILE_CALL(CALL, File_i##way##_at_all, kind, offset, buffer, count, type, request)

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
         on_persistent(REQUEST_RECEIVE, comm, source, tag, 0, *request)) \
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
         take_message(c, message), on_arrival(c)) \
    CALL(Imrecv, (recvbuf, count, type, message, request), \
         take_message(c, message), keep_request(c, *request)) \
    \
    CALL(Isendrecv, \
         (sendbuf, sendcount, sendtype, dest, tag, recvbuf, recvcount, recvtype, source, recvtag, \
          comm, request), \
         (on_send_start(c, comm, dest, tag, sendcount, sendtype), \
          on_post_after_send(c, comm, source, recvtag)), keep_request(c, *request)) \
    CALL(Isendrecv_replace, (recvbuf, count, type, dest, tag, source, recvtag, comm, request), \
         (on_send_start(c, comm, dest, tag, count, type), \
          on_post_after_send(c, comm, source, recvtag)), keep_request(c, *request)) \
    CALL(Buffer_detach, (recvbuf, buffer_size), , ) \
    \
    COLLECTIVE(CALL, Bcast, Ibcast, SHAPE_ONE_TO_N, \
               bcast_part(comm, root, EACH_OF(count, type)), recvbuf, count, type, root, comm) \
    COLLECTIVE(CALL, Reduce, Ireduce, SHAPE_N_TO_ONE, \
               gather_part(comm, root, NULL, EACH_OF(count, type), EACH_OF(count, type)), \
               REDUCE_PARAMETERS, root, comm) \
    COLLECTIVE(CALL, Gather, Igather, SHAPE_N_TO_ONE, \
               gather_part(comm, root, sendbuf, SENT, RECEIVED), BLOCK_PARAMETERS, root, comm) \
    COLLECTIVE(CALL, Gatherv, Igatherv, SHAPE_N_TO_ONE, \
               gather_part(comm, root, sendbuf, SENT, RECEIVED_BY_RANK), \
               GATHERV_PARAMETERS, root, comm) \
    COLLECTIVE(CALL, Scatter, Iscatter, SHAPE_ONE_TO_N, \
               scatter_part(comm, root, recvbuf, SENT, RECEIVED), BLOCK_PARAMETERS, root, comm) \
    COLLECTIVE(CALL, Scatterv, Iscatterv, SHAPE_ONE_TO_N, \
               scatter_part(comm, root, recvbuf, SENT_BY_RANK, RECEIVED), \
               SCATTERV_PARAMETERS, root, comm) \
    COLLECTIVE(CALL, Allreduce, Iallreduce, SHAPE_N_TO_N, \
               allreduce_part(comm, EACH_OF(count, type)), REDUCE_PARAMETERS, comm) \
    COLLECTIVE(CALL, Allgather, Iallgather, SHAPE_N_TO_N, \
               allgather_part(comm, sendbuf, SENT, RECEIVED), BLOCK_PARAMETERS, comm) \
    COLLECTIVE(CALL, Allgatherv, Iallgatherv, SHAPE_N_TO_N, \
               allgather_part(comm, sendbuf, SENT, RECEIVED_BY_RANK), GATHERV_PARAMETERS, comm) \
    COLLECTIVE(CALL, Alltoall, Ialltoall, SHAPE_N_TO_N, \
               alltoall_part(comm, sendbuf, SENT, RECEIVED), BLOCK_PARAMETERS, comm) \
    COLLECTIVE(CALL, Alltoallv, Ialltoallv, SHAPE_N_TO_N, \
               alltoall_part(comm, sendbuf, SENT_BY_RANK, RECEIVED_BY_RANK), \
               ALLTOALLV_PARAMETERS, comm) \
    COLLECTIVE(CALL, Alltoallw, Ialltoallw, SHAPE_N_TO_N, \
               alltoall_part(comm, sendbuf, SENT_TYPED, RECEIVED_TYPED), \
               ALLTOALLW_PARAMETERS, comm) \
    COLLECTIVE(CALL, Reduce_scatter, Ireduce_scatter, SHAPE_N_TO_N, \
               reduce_scatter_part(comm, BY_RANK(recvcounts, type)), \
               sendbuf, recvbuf, recvcounts, type, op, comm) \
    COLLECTIVE(CALL, Reduce_scatter_block, Ireduce_scatter_block, SHAPE_N_TO_N, \
               reduce_scatter_part(comm, EACH_OF(count, type)), REDUCE_PARAMETERS, comm) \
    COLLECTIVE(CALL, Scan, Iscan, SHAPE_SCAN, \
               scan_part(comm, bytes_of(count, type), 1), REDUCE_PARAMETERS, comm) \
    COLLECTIVE(CALL, Exscan, Iexscan, SHAPE_SCAN, \
               scan_part(comm, bytes_of(count, type), 0), REDUCE_PARAMETERS, comm) \
    COLLECTIVE(CALL, Neighbor_allgather, Ineighbor_allgather, SHAPE_NEIGHBOURS, \
               neighbour_part(comm, SENT, RECEIVED), BLOCK_PARAMETERS, comm) \
    COLLECTIVE(CALL, Neighbor_allgatherv, Ineighbor_allgatherv, SHAPE_NEIGHBOURS, \
               neighbour_part(comm, SENT, RECEIVED_BY_RANK), GATHERV_PARAMETERS, comm) \
    COLLECTIVE(CALL, Neighbor_alltoall, Ineighbor_alltoall, SHAPE_NEIGHBOURS, \
               neighbour_part(comm, SENT, RECEIVED), BLOCK_PARAMETERS, comm) \
    COLLECTIVE(CALL, Neighbor_alltoallv, Ineighbor_alltoallv, SHAPE_NEIGHBOURS, \
               neighbour_part(comm, SENT_BY_RANK, RECEIVED_BY_RANK), ALLTOALLV_PARAMETERS, comm) \
    COLLECTIVE(CALL, Neighbor_alltoallw, Ineighbor_alltoallw, SHAPE_NEIGHBOURS, \
               neighbour_part(comm, SENT_TYPED, RECEIVED_TYPED), sendbuf, sendcounts, \
               send_places, sendtypes, recvbuf, recvcounts, receive_places, recvtypes, comm) \
    \
    MAKES_WINDOW(CALL, Win_create, recvbuf, extent, unit, info, comm) \
    MAKES_WINDOW(CALL, Win_allocate, extent, unit, info, comm, recvbuf) \
    MAKES_WINDOW(CALL, Win_allocate_shared, extent, unit, info, comm, recvbuf) \
    TRANSFER(CALL, Put, Rput, MARK_PUT, sendbuf, count, type, TARGET_PARAMETERS) \
    TRANSFER(CALL, Get, Rget, MARK_GET, recvbuf, count, type, TARGET_PARAMETERS) \
    TRANSFER(CALL, Accumulate, Raccumulate, MARK_PUT, sendbuf, count, type, TARGET_PARAMETERS, op) \
    CALL(Get_accumulate, (BLOCK_PARAMETERS, TARGET_PARAMETERS, op, window), \
         on_fetch(c, window, dest, op, sendcount, sendtype, bytes_of(recvcount, recvtype), \
                  false), ) \
    CALL(Rget_accumulate, (BLOCK_PARAMETERS, TARGET_PARAMETERS, op, window, request), \
         on_fetch(c, window, dest, op, sendcount, sendtype, bytes_of(recvcount, recvtype), true), \
         keep_request(c, *request)) \
    \
    FILE_ACCESS(CALL, read, MARK_IO_READ, recvbuf) \
    FILE_ACCESS(CALL, write, MARK_IO_WRITE, sendbuf)

#define MAKES(CALL, name, ...) \
    CALL(name, (comm, __VA_ARGS__), on_barrier(c, comm), on_new_communicator(comm, *newcomm))

/* These lead to another job, whose ranks the log cannot name. */
#define CONNECTS(CALL, name, ...) \
    CALL(name, (__VA_ARGS__), , on_new_communicator(mpi.comm_null, *newcomm))

#define FILE_ENDS(CALL, way, buffer) \
    CALL(File_##way##_all_end, (file, buffer, status), , ) \
    CALL(File_##way##_ordered_end, (file, buffer, status), , ) \
    CALL(File_##way##_at_all_end, (file, buffer, status), , )

#define MPI_OTHER_FUNCTIONS(CALL, POLL) \
    CALL(Init, (argc, argv), , on_init()) \
    CALL(Init_thread, (argc, argv, mode, provided), , on_init()) \
    CALL(Finalize, (), , on_finalize()) \
    CALL(Abort, (comm, code), , ) \
    CALL(Session_init, (info, handler, session), , ) \
    CALL(Session_finalize, (session), , ) \
    COLLECTIVE(CALL, Barrier, Ibarrier, SHAPE_BARRIER, barrier_part(comm), comm) \
    \
    CALL(Probe, (source, tag, comm, status), \
         expect(c, comm, source, tag, &status), on_receive(c, OPERATION_PROBE, comm, status)) \
    POLL(Iprobe, (source, tag, comm, flag, status), \
         need_status(c, &status), on_receive(c, OPERATION_PROBE, comm, status), *flag) \
    CALL(Mprobe, (source, tag, comm, message, status), \
         expect(c, comm, source, tag, &status), on_match(c, comm, *message, status)) \
    POLL(Improbe, (source, tag, comm, flag, message, status), \
         need_status(c, &status), on_match(c, comm, *message, status), *flag) \
    CALL(Start, (request), on_start(c, 1, request), ) \
    CALL(Startall, (length, request), on_start(c, length, request), ) \
    CALL(Cancel, (request), on_cancel(request), ) \
    CALL(Request_free, (request), on_request_free(c, request), ) \
    POLL(Request_get_status, (inspected, flag, status), watch_any(c, 1, &inspected, &status), \
         finish_request(c, inspected, status, true), *flag && watches_any(c)) \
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
    CALL(Psend_init, \
         (recvbuf, length, partition_count, type, dest, tag, comm, info, request), , \
         on_partitioned(REQUEST_SEND, comm, dest, tag, length, bytes_of(partition_count, type), \
                        *request)) \
    CALL(Precv_init, \
         (recvbuf, length, partition_count, type, source, tag, comm, info, request), , \
         on_partitioned(REQUEST_RECEIVE, comm, source, tag, length, 0, *request)) \
    CALL(Pready, (partition, inspected), on_ready(c, inspected, 1), ) \
    CALL(Pready_range, (partition, last_partition, inspected), \
         on_ready(c, inspected, last_partition - partition + 1), ) \
    CALL(Pready_list, (length, partitions, inspected), on_ready(c, inspected, length), ) \
    POLL(Parrived, (inspected, partition, flag), c->started.request.number = LOG_NO_REQUEST, \
         on_arrival(c), *flag && takes_last_partition(c, inspected)) \
    \
    CALL(Comm_dup, (comm, newcomm), on_barrier(c, comm), on_duplicate(comm, *newcomm)) \
    CALL(Comm_dup_with_info, (comm, info, newcomm), \
         on_barrier(c, comm), on_duplicate(comm, *newcomm)) \
    CALL(Comm_idup, (comm, newcomm, request), , on_duplicate(comm, *newcomm)) \
    CALL(Comm_idup_with_info, (comm, info, newcomm, request), , on_duplicate(comm, *newcomm)) \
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
    CALL(Comm_create_from_group, (group, text, info, handler, newcomm), , \
         on_new_communicator(mpi.comm_null, *newcomm)) \
    CALL(Intercomm_create_from_groups, \
         (group, root, peer_group, dest, text, info, handler, newcomm), , \
         on_new_communicator(mpi.comm_null, *newcomm)) \
    CONNECTS(CALL, Comm_spawn, text, arguments, length, info, root, comm, newcomm, codes) \
    CONNECTS(CALL, Comm_spawn_multiple, length, commands, argv, sizes, infos, root, comm, newcomm, \
             codes) \
    CONNECTS(CALL, Comm_accept, port, info, root, comm, newcomm) \
    CONNECTS(CALL, Comm_connect, port, info, root, comm, newcomm) \
    CONNECTS(CALL, Comm_join, descriptor, newcomm) \
    CALL(Publish_name, (text, info, port), , ) \
    CALL(Unpublish_name, (text, info, port), , ) \
    CALL(Lookup_name, (text, info, port_place), , ) \
    CALL(Comm_set_info, (comm, info), , ) \
    CALL(Comm_free, (old_comm), on_communicator_free(old_comm), ) \
    CALL(Comm_disconnect, (old_comm), on_communicator_free(old_comm), ) \
    \
    MAKES_WINDOW(CALL, Win_create_dynamic, info, comm) \
    CALL(Win_free, (window_place), on_window_free(c, window_place), on_window_freed(c)) \
    CALL(Win_set_info, (window, info), , ) \
    CALL(Win_attach, (window, recvbuf, extent), , ) \
    CALL(Win_detach, (window, sendbuf), , ) \
    CALL(Win_fence, (assertion, window), on_window_begin(c), on_window_end(c, window)) \
    CALL(Win_post, (group, assertion, window), , on_epoch_open(c, window, group, true)) \
    CALL(Win_start, (group, assertion, window), , on_epoch_open(c, window, group, false)) \
    CALL(Win_complete, (window), , on_epoch_close(c, window, false)) \
    CALL(Win_wait, (window), , on_epoch_close(c, window, true)) \
    POLL(Win_test, (window, flag), , on_epoch_close(c, window, true), *flag) \
    CALL(Win_lock, (mode, dest, assertion, window), , \
         on_target(c, MARK_LOCK, window, dest, mode == MPI_LOCK_EXCLUSIVE)) \
    CALL(Win_lock_all, (assertion, window), , on_target(c, MARK_LOCK, window, ALL_TARGETS, false)) \
    CALL(Win_unlock, (dest, window), , on_target(c, MARK_UNLOCK, window, dest, false)) \
    CALL(Win_unlock_all, (window), , on_target(c, MARK_UNLOCK, window, ALL_TARGETS, false)) \
    CALL(Win_flush, (dest, window), , on_target(c, MARK_FLUSH, window, dest, false)) \
    CALL(Win_flush_all, (window), , on_target(c, MARK_FLUSH, window, ALL_TARGETS, false)) \
    CALL(Win_flush_local, (dest, window), , on_target(c, MARK_FLUSH, window, dest, false)) \
    CALL(Win_flush_local_all, (window), , on_target(c, MARK_FLUSH, window, ALL_TARGETS, false)) \
    POLL(Win_sync, (window), , , false) \
    CALL(Fetch_and_op, (sendbuf, recvbuf, type, dest, target_place, op, window), \
         on_fetch(c, window, dest, op, 1, type, bytes_of(1, type), false), ) \
    CALL(Compare_and_swap, (sendbuf, compared, recvbuf, type, dest, target_place, window), \
         on_swap(c, window, dest, bytes_of(1, type)), ) \
    \
    CALL(File_open, (comm, text, mode, info, file_place), \
         on_barrier(c, comm), on_file_open(c, comm, text, *file_place)) \
    CALL(File_close, (file_place), on_file_close(c, file_place), ) \
    CALL(File_delete, (text, info), , ) \
    CALL(File_sync, (file), on_file_collective(c, file), on_file_access(c, MARK_IO_SYNC, file, 0)) \
    CALL(File_set_view, (file, offset, type, filetype, text, info), on_file_collective(c, file), ) \
    CALL(File_set_info, (file, info), , ) \
    CALL(File_set_atomicity, (file, mode), , ) \
    CALL(File_set_size, (file, offset), on_file_collective(c, file), ) \
    CALL(File_get_size, (file, offset_place), , ) \
    CALL(File_preallocate, (file, offset), , ) \
    CALL(File_seek, (file, offset, mode), , ) \
    CALL(File_seek_shared, (file, offset, mode), , ) \
    CALL(File_get_position_shared, (file, offset_place), , ) \
    FILE_ENDS(CALL, read, recvbuf) \
    FILE_ENDS(CALL, write, sendbuf)

/* Every function, as EACH(name, ...), and the forms for large counts as LARGE(name, ...). */
#define MPI_ALL_FUNCTIONS(EACH, LARGE) \
    MPI_COUNTED_FUNCTIONS(EACH) MPI_OTHER_FUNCTIONS(EACH, EACH) MPI_COUNTED_FUNCTIONS(LARGE)

/* clang-format on */
