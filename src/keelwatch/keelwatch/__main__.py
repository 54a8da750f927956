"""The `keelwatch` program."""

from perception_core.program import program


def main() -> None:
    with program("keelwatch"):
        from keelwatch.cli import app

        app(prog_name="keelwatch")


if __name__ == "__main__":
    main()
