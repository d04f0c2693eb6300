"""`python -m benchmarks.terrain.sight` prints only the table of lines of sight."""

from benchmarks.terrain import run_sight

if __name__ == "__main__":
    run_sight()
