// The problems that the page offers.

export const EXAMPLES = [
  { title: "Queens", name: "queens.toml", text: `# Place the queens so that none attacks another.
# See the decision tree, and then try n = 8,
# or 15 for two million boards.
[queens]
n = 4
` },
  { title: "A week's shifts", name: "shifts.toml", text: `# One person on each shift, with few wishes broken.
[model]
data.people = ["Ana", "Ben", "Chloé", "Dev", "Eli"]
data.wish_off.Ana = [5, 6]
data.wish_off.Ben = [0, 5]
data.wish_off."Chloé" = [2, 5, 6]
data.wish_off.Dev = [3, 6]
data.wish_off.Eli = [0, 5, 6]

[[model.variables]]
name = "shift"
each = "p in people, d in range(7)"
labels = ["-", "Early", "Late", "Night"]

[[model.rules]]
name = "cover"
each = "d in range(7), s in ['Early','Late','Night']"
require = "people.exists_one(p, shift[p][d] == s)"

[[model.rules]]
name = "rest"
each = "p in people, d in range(6)"
when = "shift[p][d] == 'Night'"
require = "shift[p][d + 1] in ['-', 'Night']"

[[model.rules]]
name = "load"
each = "p in people"
require = "count(shift[p].map(s, s != '-')) <= 5"

[[model.rules]]
name = "wish"
each = "p in people, d in wish_off[p]"
require = "shift[p][d] == '-'"
penalty = 1
` },
  { title: "A laptop's options", name: "laptop.toml", text: `# See "Choose values".
[model]
variables = [
  { name = "screen", integers = [13, 14, 16] },
  { name = "chip", labels = ["base", "pro", "max"] },
  { name = "memory", integers = [8, 16, 32, 64] },
  { name = "os", labels = ["linux", "windows"] },
  { name = "touch", boolean = true },
  { name = "fanless", boolean = true },
]
rules = [
  { when = "chip == 'max'", require = "screen == 16" },
  { when = "chip == 'base'", require = "memory < 32" },
  { when = "memory == 8", require = "os == 'linux'" },
  { when = "fanless", require = "chip == 'base'" },
  { when = "touch", require = "screen < 16" },
]
` },
  { title: "A rucksack", name: "rucksack.toml", text: `# The most value that can be carried.
[knapsack]
capacity = 10
items = [
  { id = "tent", weight = 5, value = 10 },
  { id = "stove", weight = 4, value = 7 },
  { id = "water", weight = 3, value = 7 },
  { id = "camera", weight = 2, value = 3 },
  { id = "chair", weight = 4, value = 5 },
]
` },
  { title: "A magic square", name: "magic.toml", text: `# Each row, column and diagonal adds up to 34.
[model]
data.i = [0, 1, 2, 3]

[[model.variables]]
name = "cell"
each = "r in i, c in i"
range = { min = 1, max = 16 }

[[model.rules]]
require = """all_different(
  range(16).map(k, cell[k / 4][k % 4]))"""

[[model.rules]]
each = "k in i"
require = """sum(cell[k]) == 34
  && sum(i.map(r, cell[r][k])) == 34"""

[[model.rules]]
require = """sum(i.map(k, cell[k][k])) == 34
  && sum(i.map(k, cell[k][3 - k])) == 34"""
` },
  { title: "Permutations", name: "orders.toml", text: `[permutations]
items = ["1", "2", "3"]
` },
  { title: "A wildcard", name: "pattern.toml", text: `[wildcard]
pattern = "*a*"
texts = ["banana", "cherry"]
every_way = true
` },
];
