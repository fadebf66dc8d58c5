from memwell_daemon.main import main

main()
