def add_launcher_options(parser):
    parser.add_argument("--local-rank", type=int)
