"""The programs that try what has broken other tools, for the tests and for hazard_matrix.py."""

# `work` takes at least 120 ms of CPU time, which is 12 ticks of the slowest kernel clock.
FEWEST_SAMPLES = 6

SIGNAL_CASES = """sleeps own_profiler reset_every_signal catch_every_signal block_every_signal
    alternate_stack tiny_fiber registers deep_recursion jump_out_of_sleep cancel_sleep""".split()
PROCESS_CASES = """forked raw_fork vforked failed_exec spawned through_shell exec_chain
    short_threads c11_thread main_thread_ends_first exit_with_threads_alive fork_among_threads
    closed_descriptors look_for_mpi patched_mmap raw_exit null_arguments""".split()
WAIT_CASES = "short_waits own_interruptions long_handler".split()
RUNTIME_CASES = "own_malloc exceptions small_stack runpath".split()

# The runtime's program finds libplugin.so in the folder "private" beside it.
RUNTIME_FLAGS = ["-pthread", "-ldl", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private"]
