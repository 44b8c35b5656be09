from tokenbrawl.server.cli import main

main()
