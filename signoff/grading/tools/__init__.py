"""Tools for whoever writes a rubric: is it any good, and is the judge?"""
