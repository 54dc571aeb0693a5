from thinkaudit.cli import main

main()
