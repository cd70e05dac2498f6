def pytest_addoption(parser):
    parser.addoption("--bless", action="store_true", help="rewrite the golden results from today's output")
