from hateviz.cli import main

main()
