from coherency_hooks.base.process import run_and_exit


def run() -> None:
    run_and_exit("coherency_hooks.cli")


if __name__ == "__main__":
    run()
