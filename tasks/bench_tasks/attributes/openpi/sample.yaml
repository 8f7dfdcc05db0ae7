# Made up and model-labelled, to try commands on. It is no benchmark.
# `openpi` and `openpi-ood` each keep the attributes that they know.
train:
  - {context: Fill a kettle at the tap., changes: {kettle: [weight, fullness, wetness], water: [location]}}
  - {context: Fill a bucket from the hose., changes: {bucket: [weight, fullness], water: [location]}}
  - {context: Heat the soup over a low flame., changes: {soup: [temperature], pan: [temperature]}}
  - {context: Chill the custard overnight., changes: {custard: [temperature, texture, location]}}
  - {context: Scrub the tiles with a stiff brush., changes: {tiles: [cleanness], brush: [cleanness, location]}}
  - {context: Rinse the leeks in cold water., changes: {leeks: [cleanness, wetness]}}
  - {context: Fold the napkin into a triangle., changes: {napkin: [shape, size]}}
  - {context: Chop the celery finely., changes: {celery: [shape, size], knife: [cleanness]}}
  - {context: Carry the ladder to the shed., changes: {ladder: [location]}}
  - {context: Put the seedlings on a sunny sill., changes: {seedlings: [location], sill: [coverage]}}
  - {context: Read the leaflet from start to end., changes: {reader: [knowledge]}}
  - {context: Paint the gate green., changes: {gate: [color, wetness], paint: [location]}}
  - {context: Switch on the sewing machine., changes: {machine: [power]}}
dev:
  - {context: Fill a jug with lemonade., changes: {jug: [weight, fullness, contents], lemonade: [location]}}
  - {context: Heat the oil until it shimmers., changes: {oil: [temperature, consistency]}}
  - {context: Rinse the cloth and wring it., changes: {cloth: [cleanness, wetness, tightness]}}
  - {context: Carry the crate upstairs., changes: {crate: [location, height]}}
test:
  - {context: Fill a flask with tea., changes: {flask: [weight, fullness, contents], tea: [location]}}
  - {context: Heat the wax in an old tin., changes: {wax: [temperature, texture, softness], tin: [temperature]}}
  - {context: Scrub the saddle with soap., changes: {saddle: [cleanness, wetness], soap: [size, quantity]}}
  - {context: Fold the map along its creases., changes: {map: [shape, size, visibility]}}
  - {context: Chop the walnuts coarsely., changes: {walnuts: [shape, size, wholeness]}}
  - {context: Carry the lantern to the porch., changes: {lantern: [location], porch: [brightness, visibility]}}
  - {context: Read the map before you set off., changes: {walker: [knowledge, familiarity]}}
  - {context: Paint the stool red and let it stand., changes: {stool: [color], paint: [location, quantity]}}
  - {context: Rinse the lentils and leave them to soak., changes: {lentils: [cleanness, wetness, hydration]}}
  - {context: Put the tent pegs in and pull each rope taut., changes: {pegs: [location], rope: [tension, length]}}
  - {context: Chill the dough for an hour., changes: {dough: [temperature, location, consistency]}}
  - {context: Tilt the mirror towards the window., changes: {mirror: [orientation, angle]}}
