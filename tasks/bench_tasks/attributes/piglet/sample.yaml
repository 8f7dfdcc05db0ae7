# Made up and model-labelled, to try commands on. It is no benchmark.
train:
  - {context: The robot drops a vase on the tiles., changes: {Vase: [isBroken, distance], Floor: []}}
  - {context: The robot hurls a plate at the wall., changes: {Plate: [isBroken, isPickedUp, distance]}}
  - {context: The robot lifts a spoon off the table., changes: {Spoon: [isPickedUp, distance], Table: []}}
  - {context: The robot lifts a pillow off the bed., changes: {Pillow: [isPickedUp, distance], Bed: []}}
  - {context: The robot pulls the drawer open., changes: {Drawer: [isOpen]}}
  - {context: The robot pushes the cabinet shut., changes: {Cabinet: [isOpen]}}
  - {context: The robot switches the lamp on., changes: {Lamp: [isToggled], Desk: []}}
  - {context: The robot switches the kettle on., changes: {Kettle: [isToggled, ObjectTemperature]}}
  - {context: The robot cuts a loaf with a knife., changes: {Bread: [isSliced, sliceable, mass, size], Knife: []}}
  - {context: The robot cuts a lettuce in half., changes: {Lettuce: [isSliced, sliceable, mass, size]}}
  - {context: The robot runs water into a mug., changes: {Mug: [isFilledWithLiquid], Sink: []}}
  - {context: The robot rinses a greasy pan., changes: {Pan: [isDirty]}}
  - {context: The robot fries an egg in a hot pan., changes: {Egg: [isCooked, ObjectTemperature, breakable]}}
dev:
  - {context: The robot drops a bottle on the steps., changes: {Bottle: [isBroken, distance]}}
  - {context: The robot lifts a towel off the rail., changes: {Towel: [isPickedUp, distance], Rail: []}}
  - {context: The robot pulls the fridge open., changes: {Fridge: [isOpen]}}
  - {context: The robot switches the toaster on., changes: {Toaster: [isToggled]}}
test:
  - {context: The robot drops a jar on the patio., changes: {Jar: [isBroken, distance], Floor: []}}
  - {context: The robot lifts a book off the shelf., changes: {Book: [isPickedUp, distance], Shelf: []}}
  - {context: The robot lifts a fork off the tray., changes: {Fork: [isPickedUp, distance]}}
  - {context: The robot pulls the wardrobe open., changes: {Wardrobe: [isOpen]}}
  - {context: The robot pushes the oven shut., changes: {Oven: [isOpen]}}
  - {context: The robot switches the radio on., changes: {Radio: [isToggled], Table: []}}
  - {context: The robot cuts a pear with a knife., changes: {Pear: [isSliced, sliceable, mass, size], Knife: []}}
  - {context: The robot runs water into a bowl., changes: {Bowl: [isFilledWithLiquid]}}
  - {context: The robot rinses a muddy cup., changes: {Cup: [isDirty]}}
  - {context: The robot fries a potato in a hot pan., changes: {Potato: [isCooked, ObjectTemperature]}}
