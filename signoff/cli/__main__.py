from signoff.cli.main import main

main(prog_name="signoff")
