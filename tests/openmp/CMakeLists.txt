foreach(name constructs paths team_waits)
  nacre_command_test(openmp_${name} test_${name}.py)
endforeach()
