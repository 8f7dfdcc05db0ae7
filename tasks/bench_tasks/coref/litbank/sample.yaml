# Made up and model-labelled, to try commands on. It is no benchmark.
train:
  - |
    [Agnes Thorne|1] had kept [the inn|2] since [[her|1] father|3] died.
    [He|3] had left [Agnes|1] nothing but [the inn|2] and a debt to [the miller|4].
  - |
    [The captain|1] would not leave [[his|1] ship|2], though [the crew|3] begged [him|1].
    [They|3] rowed to [the island|4], and watched [the ship|2] from [its|4] shore.
  - |
    When [Edmund|1] came to [Larkfield|2], [[his|1] aunt|3] was waiting.
    [She|3] told [Edmund|1] that [Larkfield|2] had no use for [idlers|4].
  - |
    [I|1] first met [Doctor Pell|2] in [a coach|3].
    [Pell|2] slept, and [I|1] held [his|2] hat until [the coach|3] stopped.
  - |
    [The two sisters|1] lived above [a shop|2] in [Wexley|3].
    [They|1] never entered [the shop|2], and [nobody in [Wexley|3]|4] knew why.
  - |
    [Hester|1] wrote to [[her|1] brother|2] each Sunday.
    [He|2] answered [Hester|1] once a year, from [India|3].
dev:
  - |
    [Silas Webb|1] had farmed [the valley|2] since [[his|1] mother|3] left.
    [She|3] never wrote to [Silas|1], nor saw [the valley|2] again.
  - |
    [The vicar|1] locked [the church|2] and gave [[his|1] daughter|3] the key.
    [She|3] lost it before [the vicar|1] was out of sight of [the church|2].
  - |
    [I|1] owe [my|1] life to [a pedlar|2].
    [The pedlar|2] found [me|1] on [the moor|3], and [he|2] asked for nothing.
test:
  - |
    [Clara Dunmore|1] reached [the house|2] after [[her|1] uncle|3] had dined.
    [He|3] showed [Clara|1] over [the house|2] by the light of one candle.
  - |
    [The colonel|1] disliked [London|2], and [London|2] had forgotten [him|1].
    [[His|1] servant|3] alone called [him|1] a great man.
  - |
    [I|1] was born in [a lighthouse|2], where [[my|1] mother|3] was keeper.
    [She|3] taught [me|1] to count on the stairs of [the lighthouse|2].
  - |
    [Jonas|1] and [Martha|2] had quarrelled since [they|3] were small.
    [She|2] said that [Jonas|1] began it, and [he|1] did not deny it.
  - |
    [A stranger|1] got down from [the train|2] at [Holt|3].
    [The porter|4] watched [the stranger|1], for [he|4] knew every face in [Holt|3].
  - |
    [Lady Averil|1] kept [three gardeners|2] and spoke to none of [them|2].
    [Her|1] orders reached [the garden|3] through [a maid|4].
  - |
    [The schoolmaster|1] rang for [the boys|2], but [they|2] were at [the river|3].
    [He|1] sighed, and walked to [the river|3] [himself|1].
  - |
    [Tabitha|1] sold [[her|1] cart|2] to [a tinker|3].
    [The tinker|3] drove [the cart|2] away before [Tabitha|1] had counted the money.
  - |
    [We|1] sighted [the schooner|2] at dawn, and [[our|1] mate|3] hailed [her|2].
    [He|3] got no answer, for [the schooner|2] was empty.
  - |
    [Old Barnaby|1] left [the mill|2] to [[his|1] niece|3].
    [She|3] had met [Barnaby|1] twice, and had never seen [a mill|4].
