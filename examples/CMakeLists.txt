add_executable(toy toy_agent/toy.c)
set_target_properties(toy PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET default)
add_library(toy_agent MODULE toy_agent/agent.c)
set_target_properties(toy_agent PROPERTIES PREFIX "")
