from mirror_app.cli import main

main()
