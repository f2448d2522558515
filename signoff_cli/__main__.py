from signoff_cli.main import main

main(prog_name="signoff")
