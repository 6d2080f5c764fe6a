foreach(name waits causes paths fortran applications demo)
  nacre_command_test(accuracy_${name} test_${name}.py)
endforeach()
