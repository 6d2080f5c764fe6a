foreach(name waits causes applications fortran demo)
  nacre_command_test(accuracy_${name} test_${name}.py ALONE ONCE)
endforeach()
nacre_command_test(accuracy_paths test_paths.py ALONE)
