# Made up and model-labelled, to try things out. Places are given at the start and after each step:
# "-" where a participant does not exist, and "?" where its place is unknown.
train:
  - topic: How is charcoal made?
    steps: [Logs are cut in the forest., The logs are carried to a kiln., The logs turn into charcoal.]
    places: {logs: [forest, forest, kiln, "-"], charcoal: ["-", "-", "-", kiln]}
  - topic: How is butter made?
    steps: [Cream is poured into a churn., The cream becomes butter., The butter is moved to a dish.]
    places: {cream: ["?", churn, "-", "-"], butter: ["-", "-", churn, dish]}
  - topic: How is a brick made?
    steps: [Clay is dug from a pit., The clay goes into an oven., The clay hardens into a brick., The brick cools.]
    places: {clay: [pit, "?", oven, "-", "-"], brick: ["-", "-", "-", oven, oven]}
  - topic: How does a candle burn?
    steps: [Wax sits in the candle., The wax rises into the wick., The wax burns and forms soot., Soot drifts to the ceiling.]
    places: {wax: [candle, candle, wick, "-", "-"], soot: ["-", "-", "-", wick, ceiling]}
  - topic: How is tea brewed?
    steps: [Water is heated in a kettle., The water is poured into a pot., The water becomes tea., The tea goes into a cup.]
    places: {water: [kettle, kettle, pot, "-", "-"], tea: ["-", "-", "-", pot, cup]}
  - topic: How is compost made?
    steps: [Peelings are thrown on a heap., Worms crawl into the heap., The peelings rot into compost.]
    places: {peelings; scraps: ["?", heap, heap, "-"], worms: ["?", "?", heap, heap], compost: ["-", "-", "-", heap]}
  - topic: How is flour made?
    steps: [Grain is stored in a barn., The grain is taken to a mill., The grain is ground into flour., The flour falls into a sack.]
    places: {grain: [barn, barn, mill, "-", "-"], flour: ["-", "-", "-", mill, sack]}
  - topic: How does an icicle grow?
    steps: [Snow lies on a roof., The snow melts into water., The water runs to the gutter., The water freezes into an icicle.]
    places: {snow: [roof, roof, "-", "-", "-"], water: ["-", "-", roof, gutter, "-"], icicle: ["-", "-", "-", "-", gutter]}
dev:
  - topic: How is jam made?
    steps: [Berries are put into a pan., The berries boil down into jam., The jam is poured into a jar.]
    places: {berries: ["?", pan, "-", "-"], jam: ["-", "-", pan, jar]}
  - topic: How is toast made?
    steps: [Bread lies on a board., The bread goes into a toaster., The bread becomes toast.]
    places: {bread: [board, board, toaster, "-"], toast: ["-", "-", "-", toaster]}
test:
  - topic: How is cider made?
    steps: [Apples grow in an orchard., The apples are taken to a press., The apples are crushed into juice., The juice flows into a barrel.]
    places: {apples: [orchard, orchard, press, "-", "-"], juice: ["-", "-", "-", press, barrel]}
  - topic: How is popcorn made?
    steps: [Kernels are dropped into a pot., The kernels burst into popcorn., The popcorn is tipped into a bowl.]
    places: {kernels: ["?", pot, "-", "-"], popcorn: ["-", "-", pot, bowl]}
  - topic: How is yarn made?
    steps: [Wool grows on a sheep., The wool is brought to a wheel., The wool is spun into yarn.]
    places: {wool; fleece: [sheep, sheep, wheel, "-"], yarn: ["-", "-", "-", wheel]}
  - topic: How does a mirror fog?
    steps: [Steam forms in the shower., The steam drifts to the mirror., The steam turns into droplets.]
    places: {steam: ["-", shower, mirror, "-"], droplets: ["-", "-", "-", mirror]}
  - topic: How is a bell cast?
    steps: [Bronze is melted in a furnace., The bronze is poured into a mould., The bronze sets into a bell., The bell is hung in a tower.]
    places: {bronze: [furnace, furnace, mould, "-", "-"], bell: ["-", "-", "-", mould, tower]}
  - topic: How is a letter delivered?
    steps: [A letter is written at a desk., The letter is dropped into a postbox., A van takes the letter to a house.]
    places: {letter: ["-", desk, postbox, house], van: ["?", "?", "?", house]}
  - topic: How are raisins made?
    steps: [Grapes hang on a vine., The grapes are laid on a tray., The sun shines., The grapes dry into raisins.]
    places: {grapes: [vine, vine, tray, tray, "-"], raisins: ["-", "-", "-", "-", tray]}
  - topic: How is a pancake made?
    steps: [Milk and eggs are in a bowl., They are whisked into batter., The batter is poured into a pan., It becomes a pancake.]
    places:
      milk: [bowl, bowl, "-", "-", "-"]
      eggs: [bowl, bowl, "-", "-", "-"]
      batter: ["-", "-", bowl, pan, "-"]
      pancake: ["-", "-", "-", "-", pan]
  - topic: How does a bonfire burn?
    steps: [Branches are piled in a field., The branches burn to ash., Wind blows the ash into a ditch.]
    places: {branches: ["?", field, "-", "-"], ash: ["-", "-", field, ditch]}
  - topic: How is a snowman built?
    steps: [Snow falls on a lawn., Children roll the snow into a snowman., The snowman melts away.]
    places: {snow: ["?", lawn, "-", "-"], snowman: ["-", "-", lawn, "-"]}
  - topic: How are planks made?
    steps: [A trunk floats in a river., The trunk is hauled to a sawmill., The trunk is sawn into planks.]
    places: {trunk: [river, river, sawmill, "-"], planks: ["-", "-", "-", sawmill]}
