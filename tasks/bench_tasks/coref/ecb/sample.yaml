# Made up and model-labelled, to try commands on. It is no benchmark.
train:
  - |
    [Mara Quill|1|human] [opened|e1|event] [a bakery|2|non-human] in [Tolby|3|location] on [Monday|4|time].
    [She|1|human] [said|e2|event] that the [opening|e1|event] of [the bakery|2|non-human] took all [her|1|human] savings.
  - |
    [A storm|e1|event] [flooded|e2|event] [Port Arlen|1|location] on [Friday|2|time].
    [Residents|3|human] of [the port|1|location] said [they|3|human] had never seen such [flooding|e2|event].
  - |
    [Brightwater Mills|1|human] [bought|e1|event] [Fenn Paper|2|human] [last week|3|time].
    The [purchase|e1|event] [doubles|e2|event] the size of [Brightwater|1|human].
  - |
    [Police|1|human] [arrested|e1|event] [Tom Verrin|2|human] in [Ashcombe|3|location].
    [Verrin|2|human] [denied|e2|event] the charge after [his|2|human] [arrest|e1|event].
  - |
    [The Harrow Owls|1|human] [beat|e1|event] [Denby|2|human] on [Saturday|3|time].
    The [win|e1|event] [lifts|e2|event] [the Owls|1|human] above [Denby|2|human].
  - |
    [A fire|e1|event] [destroyed|e2|event] [a barn|1|location] near [Little Wick|2|location].
    [Crews|3|human] reached [the barn|1|location] late, and [they|3|human] let [the fire|e1|event] burn.
  - |
    [Ines Calloway|1|human] [won|e1|event] [the Marsh Prize|2|non-human] [yesterday|3|time].
    [Calloway|1|human] [called|e2|event] [the prize|2|non-human] a shock, and [her|1|human] [win|e1|event] luck.
  - |
    [A ferry|1|non-human] [ran aground|e1|event] off [Skell Point|2|location].
    [It|1|non-human] was [towed|e2|event] to [Norhaven|3|location] after the [grounding|e1|event].
  - |
    [Oskar Lund|1|human] [resigned|e1|event] from [Pike Bank|2|human] on [Tuesday|3|time].
    [The bank|2|human] [thanked|e2|event] [him|1|human] and accepted the [resignation|e1|event].
  - |
    [Nurses|1|human] at [Elm Hospital|2|location] [walked out|e1|event] at [noon|3|time].
    [They|1|human] [want|e2|event] [the hospital|2|location] to answer the [walkout|e1|event].
dev:
  - |
    [Lena Voss|1|human] [opened|e1|event] [a cafe|2|non-human] in [Tolby|3|location] on [Monday|4|time].
    [She|1|human] [said|e2|event] that the [opening|e1|event] of [the cafe|2|non-human] took all [her|1|human] savings.
  - |
    [A storm|e1|event] [flooded|e2|event] [Port Ennis|1|location] on [Friday|2|time].
    [Residents|3|human] of [the port|1|location] said [they|3|human] had never seen such [flooding|e2|event].
  - |
    [Stonebridge Mills|1|human] [bought|e1|event] [Fenn Paper|2|human] [last week|3|time].
    The [purchase|e1|event] [doubles|e2|event] the size of [Stonebridge|1|human].
  - |
    [Police|1|human] [arrested|e1|event] [Tom Maddox|2|human] in [Ashcombe|3|location].
    [Maddox|2|human] [denied|e2|event] the charge after [his|2|human] [arrest|e1|event].
test:
  - |
    [Dora Finch|1|human] [opened|e1|event] [a bookshop|2|non-human] in [Greyford|3|location] on [Monday|4|time].
    [She|1|human] [said|e2|event] that the [opening|e1|event] of [the bookshop|2|non-human] took all [her|1|human] savings.
  - |
    [A storm|e1|event] [flooded|e2|event] [Port Sable|1|location] on [Friday|2|time].
    [Residents|3|human] of [the port|1|location] said [they|3|human] had never seen such [flooding|e2|event].
  - |
    [Copperfield Mills|1|human] [bought|e1|event] [Hale Paper|2|human] [last week|3|time].
    The [purchase|e1|event] [doubles|e2|event] the size of [Copperfield|1|human].
  - |
    [Police|1|human] [arrested|e1|event] [Tom Aldous|2|human] in [Redmoor|3|location].
    [Aldous|2|human] [denied|e2|event] the charge after [his|2|human] [arrest|e1|event].
  - |
    [The Harrow Foxes|1|human] [beat|e1|event] [Carlow|2|human] on [Saturday|3|time].
    The [win|e1|event] [lifts|e2|event] [the Foxes|1|human] above [Carlow|2|human].
  - |
    [A fire|e1|event] [destroyed|e2|event] [a mill|1|location] near [Little Wick|2|location].
    [Crews|3|human] reached [the mill|1|location] late, and [they|3|human] let [the fire|e1|event] burn.
  - |
    [Ines Okafor|1|human] [won|e1|event] [the Lantern Prize|2|non-human] [yesterday|3|time].
    [Okafor|1|human] [called|e2|event] [the prize|2|non-human] a shock, and [her|1|human] [win|e1|event] luck.
  - |
    [A trawler|1|non-human] [ran aground|e1|event] off [Gull Point|2|location].
    [It|1|non-human] was [towed|e2|event] to [Norhaven|3|location] after the [grounding|e1|event].
  - |
    [Oskar Brandt|1|human] [resigned|e1|event] from [Rook Bank|2|human] on [Tuesday|3|time].
    [The bank|2|human] [thanked|e2|event] [him|1|human] and accepted the [resignation|e1|event].
  - |
    [Porters|1|human] at [Ash Hospital|2|location] [walked out|e1|event] at [noon|3|time].
    [They|1|human] [want|e2|event] [the hospital|2|location] to answer the [walkout|e1|event].
