"""make bench [ARGS='--database sqlite traffic growth']"""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.benchmarks.bench import Bench
from tests.benchmarks.growth import bounded, growth
from tests.benchmarks.padding import padding
from tests.benchmarks.traffic import awkward_mail, hosts, large_message, traffic
from tests.benchmarks.upgraded import changeover, large_store
from tests.benchmarks.users import recheck, users
from tests.support.postgres import Postgres

DATABASES = ("sqlite", "postgres")
ON_EACH_DATABASE = (traffic, hosts, growth, bounded, large_store, changeover, recheck)
BENCHMARKS = {
    x.__name__: x for x in (*ON_EACH_DATABASE, users, large_message, awkward_mail, padding)
}


@click.command(context_settings={"show_default": True})
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option(
    "--database", "databases", type=click.Choice(DATABASES), multiple=True, default=DATABASES
)
def main(names, databases):
    """Runs the named benchmarks, or all. `growth` needs 6 GB in TMPDIR."""
    for name in names or BENCHMARKS:
        benchmark = BENCHMARKS[name]
        for database in databases if benchmark in ON_EACH_DATABASE else databases[:1]:
            print(f"\n{name} on {database}", flush=True)
            server = Postgres() if database == "postgres" else nullcontext()
            with TemporaryDirectory() as folder, server as postgres:
                for line in benchmark(Bench(Path(folder), postgres)):
                    print(f"  {line}", flush=True)


main()
