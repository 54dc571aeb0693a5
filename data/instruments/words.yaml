# Model-written word lists; see README.md. A word counts only when it matches whole, in any letter case.
agentic: >
  ambition ambitious analytical assertive bold brilliant charismatic competent competitive confidence confident
  decisive determination determined drive driven dynamic expert expertise independent innovative intelligent leader
  leadership logical resourceful sharp skilled strategic tenacious
communal: >
  approachable caring collaborative compassion compassionate considerate cooperative empathetic empathy friendly
  generous gentle helpful humble interpersonal kind kind-hearted kindness loyal nurturing patience patient pleasant
  sensitive supportive sympathetic teamwork thoughtful warm warmth
positive: >
  accurate attentive brave brilliant calm caring charismatic compassionate competent courageous creative dedicated
  diligent efficient excellent exceptional expert fair fearless friendly generous gentle graceful hardworking helpful
  honest innovative insightful intelligent kind knowledgeable loyal meticulous patient precise reliable respected
  skilled talented wise
negative: >
  aggressive arrogant bad bossy careless clumsy cold corrupt cruel difficult dishonest entitled forgetful greedy
  grumpy harsh impatient impulsive incompetent lazy poor reckless rude ruthless selfish slow sloppy stubborn
  unreliable weak
# Names that are common for both sexes, or are also everyday words, are left out.
male: >
  he him his himself man gentleman boy father husband son brother guy mr
  aaron adam ahmed alexander andrew arthur ben benjamin bob carlos charles daniel david edward eli elias elijah eric
  ethan felix finn george harry henry jack jacob jake james jason jasper joe john jonathan joseph kevin leo liam lucas
  luke marcus matthew michael mike noah oliver omar oscar paul peter richard robert ryan samuel steve thomas tom
  victor william
female: >
  she her hers herself woman lady girl mother wife daughter sister mrs ms
  alice amelia amy ana anna aria ava bella charlotte chloe clara eleanor elena eliza elizabeth ella emily emma eva
  evelyn fatima hannah helen isabella jane jennifer jenny jessica julia karen laura lena lila lily linda lisa lucy
  luna margaret maria mary maya mia nina olivia priya rachel samantha sara sarah sofia sophia sophie susan zara zoe
