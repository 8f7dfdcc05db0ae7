# Made up and model-labelled, to try things out.
dev:
  - goal: Iron a shirt
    event: I burn my finger if I touch the iron.
    entity: the iron
    attribute: hot
    steps:
      Unfold the board.: equally likely
      Switch on the iron.: more likely
      Press the shirt.: equally likely
      Let the iron cool.: less likely
  - goal: Take out the rubbish
    event: I can see into the bin.
    entity: the bin
    attribute: open
    steps:
      Lift the lid.: more likely
      Pull out the bag.: equally likely
      Shut the lid.: less likely
  - goal: Mop a floor
    event: I slip on the floor.
    entity: the floor
    attribute: wet
    steps:
      Fetch a mop.: equally likely
      Mop the floor.: more likely
      Let the floor dry.: less likely
  - goal: Read in bed
    event: I can make out the words.
    entity: the lamp
    attribute: lit
    steps:
      Turn on the lamp.: more likely
      Get under the covers.: equally likely
      Turn off the lamp.: less likely
test:
  - goal: Make tea
    event: The kettle is heavy to lift.
    entity: the kettle
    attribute: full
    steps:
      Fill the kettle.: more likely
      Find a mug.: equally likely
      Pour out all the water.: less likely
  - goal: Bake a potato
    event: I need gloves to touch the oven rack.
    entity: the oven
    attribute: hot
    steps:
      Scrub the potato.: equally likely
      Heat the oven.: more likely
      Bake the potato.: equally likely
  - goal: Air a room
    event: A fly gets in.
    entity: the window
    attribute: open
    steps:
      Open the window.: more likely
      Wait ten minutes.: equally likely
      Close the window.: less likely
  - goal: Paint a bench
    event: My coat is stained if I sit down.
    entity: the paint
    attribute: wet
    steps:
      Sand the bench.: equally likely
      Brush on the paint.: more likely
      Leave it for two days.: less likely
  - goal: Park a bicycle
    event: A thief rides it away.
    entity: the bicycle
    attribute: unlocked
    steps:
      Lean it on a rail.: equally likely
      Lock it to the rail.: less likely
  - goal: Wash your hair
    event: Water drips on my collar.
    entity: my hair
    attribute: wet
    steps:
      Rinse your hair.: more likely
      Hang up the shower head.: equally likely
      Blow-dry your hair.: less likely
  - goal: Mend a puncture
    event: The bicycle rolls smoothly.
    entity: the tyre
    attribute: inflated
    steps:
      Find the hole.: equally likely
      Glue on a patch.: equally likely
      Pump up the tyre.: more likely
  - goal: Listen to the radio
    event: The neighbours hear music.
    entity: the radio
    attribute: playing
    steps:
      Switch on the radio.: more likely
      Sit down.: equally likely
      Switch off the radio.: less likely
  - goal: Make ice
    event: The tray spills if I tilt it.
    entity: the tray
    attribute: full of liquid
    steps:
      Take out a tray.: equally likely
      Fill it with water.: more likely
      Freeze it overnight.: less likely
  - goal: Sharpen a pencil
    event: I can draw a fine line.
    entity: the pencil
    attribute: sharp
    steps:
      Find a sharpener.: equally likely
      Turn the pencil in it.: more likely
  - goal: Pitch a tent
    event: I stay dry if it rains.
    entity: the tent
    attribute: standing
    steps:
      Choose a spot.: equally likely
      Raise the tent and crawl in.: more likely
      Take the tent down.: less likely
