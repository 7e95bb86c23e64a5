from fastlift.cli import main

main()
