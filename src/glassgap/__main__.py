from glassgap.cli import main

main()
