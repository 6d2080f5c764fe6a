nacre_command_test(manual_pages test_pages.py)
nacre_command_test(manual_commands test_commands.py ALONE ONCE)
