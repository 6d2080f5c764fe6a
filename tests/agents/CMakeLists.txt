foreach(colour red blue)
  add_library(${colour} SHARED programs/runtime.c)
  add_library(${colour}_agent MODULE programs/agent.c)
  set_target_properties(${colour} PROPERTIES C_VISIBILITY_PRESET default)
  target_link_libraries(${colour} PRIVATE Threads::Threads)
  target_compile_definitions(${colour} PRIVATE COLOUR=${colour})
  target_compile_definitions(${colour}_agent PRIVATE COLOUR=${colour})
endforeach()
# One of each kind of hash table, for looking up their symbols.
target_link_options(red PRIVATE -Wl,--hash-style=gnu)
target_link_options(blue PRIVATE -Wl,--hash-style=sysv)

add_executable(agent_stacks programs/stacks.c)
target_link_libraries(agent_stacks PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(agent_stacks PRIVATE -Wl,-rpath,${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(agent_stacks PRIVATE -O2 -g)

nacre_unit_test(agent_header SOURCES test_header.c LIBRARIES nacre_launch)
nacre_command_test(agents test_agents.py)
