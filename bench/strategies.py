"""Each strategy on two real shops: its recall, the cost of a request, and lists for mail."""

from pathlib import Path

from harness import DATA, Json, Split, load, print_table, run_once, serving, spread, train, workers

GOOGLE = DATA / "shops/google-store/train.csv.gz"
RETAIL = DATA / "logs/online-retail/orders.csv.gz"
SHOPS = {
    Split("google-store", GOOGLE, GOOGLE, "all"): "--items",
    Split("online-retail", RETAIL, RETAIL, "all"): "",
}
STRATEGIES = ["next", "purchase", "similar", "bought_together", "buy_again", "trending"]
ROUNDS = 3


def recall_rows(shop: Split, trained: Json) -> list[list[str]]:
    """On the sessions that the trainer held out."""
    rows = []
    for task in trained["tasks"]:
        rates = {name: 100 * each["recall"]["10"] for name, each in task["baselines"].items()}
        best = max(rates, key=lambda name: rates[name])
        own = f"{100 * task['recall']['10']:.1f}"
        rows.append([shop.name, task["task"], own, f"{rates[best]:.1f}, `{best}`"])
    return rows


def cost_rows(shop: Split, store: Path) -> list[list[str]]:
    with serving(store) as (address, _):
        rounds = [
            [
                load(address, shop.test, 1000, "--strategy", name, seconds=1)["server_cpu_us"]
                for name in STRATEGIES
            ]
            for _ in range(ROUNDS)
        ]
    rows = []
    for i, name in enumerate(STRATEGIES):
        flags = ["--strategy", name, "--store", store, "--threads=1", "--out", store / "lists.csv"]
        batch = run_once(store / f"batch-{name}.json", "recommend", "--batch", shop.test, *flags)
        ratio = spread([each[i] / each[0] for each in rounds])
        rows.append(
            [shop.name, f"`{name}`", ratio, f"{batch['lists'] / batch['cpu_seconds']:,.0f}"]
        )
    return rows


def main() -> None:
    with workers() as pool:
        trained = dict(zip(SHOPS, pool.map(train, SHOPS, SHOPS.values()), strict=True))
    print_table(
        ["shop", "task", "recall at 10, %", "best baseline"],
        [row for shop, (_, result) in trained.items() for row in recall_rows(shop, result)],
    )
    print_table(
        ["shop", "strategy", "CPU of a request, against `next`", "batch lists a CPU second"],
        [row for shop, (store, _) in trained.items() for row in cost_rows(shop, store)],
    )


if __name__ == "__main__":
    main()
