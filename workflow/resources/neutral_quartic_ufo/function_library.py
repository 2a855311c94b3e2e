all_functions: list[object] = []
