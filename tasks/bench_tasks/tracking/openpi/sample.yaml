# Made up and model-labelled, to try things out. An article maps each of its steps to the changes that it causes.
train:
  - Fill the kettle with water.:
      - fullness of kettle was empty before and full afterwards
      - location of water was in the tap before and in the kettle afterwards
    Boil the water.:
      - temperature of water was cold before and hot afterwards
  - Wash the plate in the sink.:
      - cleanness of plate was dirty before and clean afterwards
      - wetness of plate was dry before and wet afterwards
    Put the plate on the shelf.:
      - location of plate was in the sink before and on the shelf afterwards
  - Think about which colour you like.: []
    Paint the fence.:
      - colour of fence was bare before and painted afterwards
  - Open the window.:
      - state of window was closed before and open afterwards
    Wipe the glass with a cloth.:
      - cleanness of glass was dirty before and clean afterwards
      - cleanness of cloth was clean before and dirty afterwards
  - Slice the onion.:
      - shape of onion was whole before and sliced afterwards
    Fry the onion in a pan.:
      - temperature of onion was cold before and hot afterwards
      - location of onion was on the board before and in the pan afterwards
dev:
  - Fill the bucket with sand.:
      - fullness of bucket was empty before and full afterwards
  - Open the gate.:
      - state of gate was closed before and open afterwards
test:
  - Fill the bath with water.:
      - fullness of bath was empty before and full afterwards
      - location of water was in the tap before and in the bath afterwards
    Wash the dog.:
      - cleanness of dog was dirty before and clean afterwards
      - wetness of dog was dry before and wet afterwards
  - Slice the loaf.:
      - shape of loaf was whole before and sliced afterwards
  - Boil the milk.:
      - temperature of milk was cold before and hot afterwards
  - Think about where the picture should hang.: []
    Hammer a nail into the wall.:
      - location of nail was in the hand before and in the wall afterwards
  - Open the jar.:
      - state of jar was closed before and open afterwards
  - Wipe the table with a cloth.:
      - cleanness of table was dirty before and clean afterwards
      - cleanness of cloth was clean before and dirty afterwards
  - Put the book on the shelf.:
      - location of book was on the desk before and on the shelf afterwards
  - Pump up the tyre.:
      - pressure of tyre was low before and high afterwards
  - Paint the door.:
      - colour of door was bare before and painted afterwards
  - Fold the shirt.:
      - shape of shirt was flat before and folded afterwards
  - Light the lantern.:
      - brightness of lantern was dark before and bright afterwards
