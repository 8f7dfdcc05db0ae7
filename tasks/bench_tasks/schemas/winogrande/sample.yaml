# Model-written and model-labelled.
dev:
  - {sentence: "The lid did not fit the jar because the _ was too narrow to cover it.", option1: lid, option2: jar, answer: 1}
  - {sentence: "The lid did not fit the jar because the _ was too wide to be covered.", option1: lid, option2: jar, answer: 2}
  - {sentence: "Ines lent Tara a coat because _ had one to spare.", option1: Ines, option2: Tara, answer: 1}
  - {sentence: "Ines lent Tara a coat because _ had come without one.", option1: Ines, option2: Tara, answer: 2}
  - {sentence: "The kite outlasted the balloon because the _ was sturdy.", option1: kite, option2: balloon, answer: 1}
  - {sentence: "The kite outlasted the balloon because the _ was flimsy.", option1: kite, option2: balloon, answer: 2}
  - {sentence: "Omar beat Felix at chess because _ had practised more.", option1: Omar, option2: Felix, answer: 1}
  - {sentence: "Omar beat Felix at chess because _ had practised less.", option1: Omar, option2: Felix, answer: 2}
  - {sentence: "We took the lane and not the motorway, as the _ was empty.", option1: lane, option2: motorway, answer: 1}
  - {sentence: "We took the lane and not the motorway, as the _ was jammed.", option1: lane, option2: motorway, answer: 2}
  - {sentence: "The soup cooled sooner than the stew, since the _ was thinner.", option1: soup, option2: stew, answer: 1}
  - {sentence: "The soup cooled sooner than the stew, since the _ was thicker.", option1: soup, option2: stew, answer: 2}
