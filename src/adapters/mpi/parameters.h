/* Turns a list of parameters' names into their declarations. The compiler checks the result against
 * mpi.h, where a wrapper calls the real function. The includer defines COUNT_TYPE and
 * DISPLACEMENT_TYPE, which are wider in the forms for large counts. */
#pragma once

#define TYPE_OF_ void
#define TYPE_OF_sendbuf const void *
#define TYPE_OF_recvbuf void *
#define TYPE_OF_count COUNT_TYPE
#define TYPE_OF_sendcount COUNT_TYPE
#define TYPE_OF_recvcount COUNT_TYPE
#define TYPE_OF_sendcounts const COUNT_TYPE *
#define TYPE_OF_recvcounts const COUNT_TYPE *
#define TYPE_OF_sdispls const DISPLACEMENT_TYPE *
#define TYPE_OF_rdispls const DISPLACEMENT_TYPE *
#define TYPE_OF_type MPI_Datatype
#define TYPE_OF_sendtype MPI_Datatype
#define TYPE_OF_recvtype MPI_Datatype
#define TYPE_OF_filetype MPI_Datatype
#define TYPE_OF_sendtypes const MPI_Datatype *
#define TYPE_OF_recvtypes const MPI_Datatype *
#define TYPE_OF_dest int
#define TYPE_OF_source int
#define TYPE_OF_root int
#define TYPE_OF_tag int
#define TYPE_OF_recvtag int
#define TYPE_OF_length int
#define TYPE_OF_dest_length int
#define TYPE_OF_mode int
#define TYPE_OF_code int
#define TYPE_OF_color int
#define TYPE_OF_key int
#define TYPE_OF_reorder int
#define TYPE_OF_unit DISPLACEMENT_TYPE
#define TYPE_OF_assertion int
#define TYPE_OF_argc int *
#define TYPE_OF_provided int *
#define TYPE_OF_flag int *
#define TYPE_OF_indices int *
#define TYPE_OF_outcount int *
#define TYPE_OF_buffer_size COUNT_TYPE *
#define TYPE_OF_sizes const int *
#define TYPE_OF_periods const int *
#define TYPE_OF_sources const int *
#define TYPE_OF_dests const int *
#define TYPE_OF_weights const int *
#define TYPE_OF_dest_weights const int *
#define TYPE_OF_argv char ***
#define TYPE_OF_text const char *
#define TYPE_OF_comm MPI_Comm
#define TYPE_OF_peer_comm MPI_Comm
#define TYPE_OF_newcomm MPI_Comm *
#define TYPE_OF_old_comm MPI_Comm *
#define TYPE_OF_inspected MPI_Request
#define TYPE_OF_request MPI_Request *
#define TYPE_OF_status MPI_Status *
#define TYPE_OF_message MPI_Message *
#define TYPE_OF_op MPI_Op
#define TYPE_OF_info MPI_Info
#define TYPE_OF_group MPI_Group
#define TYPE_OF_extent MPI_Aint
#define TYPE_OF_offset MPI_Offset
#define TYPE_OF_window MPI_Win
#define TYPE_OF_window_place MPI_Win *
#define TYPE_OF_file MPI_File
#define TYPE_OF_file_place MPI_File *
#define TYPE_OF_offset_place MPI_Offset *
#define TYPE_OF_target_place MPI_Aint
#define TYPE_OF_target_count COUNT_TYPE
#define TYPE_OF_target_type MPI_Datatype
#define TYPE_OF_compared const void *
#define TYPE_OF_send_places const MPI_Aint *
#define TYPE_OF_receive_places const MPI_Aint *
#define TYPE_OF_partition int
#define TYPE_OF_last_partition int
#define TYPE_OF_partitions int *
#define TYPE_OF_partition_count MPI_Count
#define TYPE_OF_peer_group MPI_Group
#define TYPE_OF_handler MPI_Errhandler
#define TYPE_OF_session MPI_Session *
#define TYPE_OF_descriptor int
#define TYPE_OF_port const char *
#define TYPE_OF_port_place char *
#define TYPE_OF_arguments char **
#define TYPE_OF_commands char **
#define TYPE_OF_infos const MPI_Info *
#define TYPE_OF_codes int *

#define DECLARE_1(name) TYPE_OF_##name name
#define DECLARE_2(name, ...) DECLARE_1(name), DECLARE_1(__VA_ARGS__)
#define DECLARE_3(name, ...) DECLARE_1(name), DECLARE_2(__VA_ARGS__)
#define DECLARE_4(name, ...) DECLARE_1(name), DECLARE_3(__VA_ARGS__)
#define DECLARE_5(name, ...) DECLARE_1(name), DECLARE_4(__VA_ARGS__)
#define DECLARE_6(name, ...) DECLARE_1(name), DECLARE_5(__VA_ARGS__)
#define DECLARE_7(name, ...) DECLARE_1(name), DECLARE_6(__VA_ARGS__)
#define DECLARE_8(name, ...) DECLARE_1(name), DECLARE_7(__VA_ARGS__)
#define DECLARE_9(name, ...) DECLARE_1(name), DECLARE_8(__VA_ARGS__)
#define DECLARE_10(name, ...) DECLARE_1(name), DECLARE_9(__VA_ARGS__)
#define DECLARE_11(name, ...) DECLARE_1(name), DECLARE_10(__VA_ARGS__)
#define DECLARE_12(name, ...) DECLARE_1(name), DECLARE_11(__VA_ARGS__)
#define DECLARE_13(name, ...) DECLARE_1(name), DECLARE_12(__VA_ARGS__)
#define FOURTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, chosen, ...) chosen
#define DECLARE(...)                                                                               \
    FOURTEENTH(__VA_ARGS__, DECLARE_13, DECLARE_12, DECLARE_11, DECLARE_10, DECLARE_9, DECLARE_8,  \
               DECLARE_7, DECLARE_6, DECLARE_5, DECLARE_4, DECLARE_3, DECLARE_2, DECLARE_1, )      \
    (__VA_ARGS__)
