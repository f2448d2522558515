"""One class per check. Its fields are the rubric's options; its docstring is the reference."""
