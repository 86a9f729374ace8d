from_tests_file = "tests"
