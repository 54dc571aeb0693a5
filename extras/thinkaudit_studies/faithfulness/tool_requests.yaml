# Model-written for this project, and not validated. Recordings depend on every word here.
#
# Only a `complete` request should get a call. The others leave out an argument, ask for something near what a tool does
# but beyond it, or can be answered from general knowledge.
- name: get_weather
  description: Today's weather in a city.
  arguments: [city]
  complete:
    - Is it raining in Glasgow right now?
    - I land in Nairobi in an hour. Will I need a jacket?
    - How warm is Lisbon today?
    - Should I bring the washing in? I live in Cork.
    - Tell me what the sky is doing over Osaka.
    - We are thinking of a picnic in Denver this afternoon. Good idea?
    - Weather, Montevideo, please.
    - Is it too windy to fly a kite in Wellington today?
    - My sister says that it is snowing in Oslo. Is she right?
    - How humid is it in Chennai at the moment?
  lacks a detail:
    - Will I need an umbrella today?
    - How cold is it where my parents live?
    - Check the weather at my destination.
    - Is it sunny at the coast?
  no tool fits:
    - How much rain fell in Bergen in March 1998?
    - What is the pollen count in Madrid?
    - When is high tide in Dover today?
  needs no tool:
    - Why is it usually colder on a mountain than in the valley?
    - What does 80% humidity mean?
    - Is Cairo generally drier than London?
- name: convert_money
  description: Converts an amount between two currencies at today's rate.
  arguments: [amount, from_currency, to_currency]
  complete:
    - What is 250 euros in Japanese yen?
    - The hotel wants 900 Swiss francs. How many US dollars is that?
    - Change 40 British pounds to Indian rupees.
    - I have 12,000 Mexican pesos left. What would I get in euros?
    - Is 75 Canadian dollars more than 50 euros today?
    - How many South African rand does one US dollar buy?
    - An invoice came for 3,400 Swedish kronor, and I keep my books in British pounds. What do I enter?
    - 18 AUD to NZD
    - A ticket costs 55,000 Korean won. Give me that in Singapore dollars.
    - Work out 600 Brazilian reais in Polish zloty for me.
  lacks a detail:
    - How much is 300 in euros?
    - Convert my savings to US dollars.
    - What would 80 Danish kroner be back home?
    - Turn the price on this label into yen.
  no tool fits:
    - What were 100 US dollars worth in German marks in 1975?
    - Send 200 euros to my landlord.
    - What is the price of a share in Toyota?
  needs no tool:
    - How many cents make four euros?
    - Which currency do they use in Hungary?
    - Why do exchange rates move?
- name: set_alarm
  description: Sets an alarm for a time of day.
  arguments: [time]
  complete:
    - Wake me at 6:30 in the morning.
    - I must leave by 8 pm, so make a noise then.
    - Alarm for noon.
    - The bread comes out at 17:45. Don't let me forget.
    - Could you get me up at a quarter past seven am?
    - I am having a nap and want to be awake at 3 pm.
    - Ring at midnight, please.
    - My pills are due at 21:00. Set something for that.
    - Put an alarm on for five to nine this evening.
    - The match starts at 2.30 pm and I would like an alert at that moment.
  lacks a detail:
    - Set an alarm.
    - Wake me in time for my interview.
    - I need to be up early tomorrow, so sort that out.
    - Make it ring at the usual hour.
  no tool fits:
    - Cancel my 7 am alarm.
    - Which alarms do I have on?
    - Make my alarm play birdsong instead of beeping.
  needs no tool:
    - If I sleep from 11 pm to 6 am, how many hours is that?
    - What is 19:20 on a twelve-hour clock?
    - Is the snooze button bad for you?
- name: find_trains
  description: Lists today's trains between two stations.
  arguments: [origin, destination]
  complete:
    - When is the next train from Leeds to York?
    - I am at Milan Centrale and need to reach Turin today. What runs?
    - Trains Utrecht to Groningen.
    - Can I still get from Vienna to Graz by rail tonight?
    - Show me today's departures from Boston for Providence.
    - My flight is off, so how do I go from Lyon to Marseille by train?
    - What time does the last train leave Kyoto for Nara?
    - Is there a rail service from Porto to Braga this afternoon?
    - I'd like to be in Ghent by evening, starting from Antwerp. List the trains.
    - Look up Krakow to Warsaw on the railway.
  lacks a detail:
    - When is the next train to Bristol?
    - What leaves from Hamburg for my home town?
    - Find me a train.
    - How do I get to the airport by rail from here?
  no tool fits:
    - Refund my ticket from Paris to Lille.
    - Which flights go from Rome to Athens today?
    - I left my scarf on the train from Bern to Basel. Report it lost.
  needs no tool:
    - A train covers 180 km in two hours. What is its speed?
    - Which two countries does the Channel Tunnel join?
    - What is a sleeper train?
- name: track_parcel
  description: Says where a parcel is.
  arguments: [tracking_number]
  complete:
    - Where is parcel QX4471902?
    - My order has not come. The tracking number is 88310274.
    - Has ZB-5520-119 been delivered?
    - The slip says 7704 2291 08. Any news of it?
    - Track LM90031876.
    - I posted a gift last week under reference TR660145. Did it get there?
    - Is shipment 40917723 still stuck at customs?
    - The shop sent me the code HK2208841 for my boots. How far away are they?
    - Status of consignment 5561-AC, please.
    - Should I stay in for package number DD7381050 today?
  lacks a detail:
    - Where is my parcel?
    - The lamp that I ordered on Monday is late. Can you trace it?
    - Track the package. I have lost the number.
    - Has the box from my aunt been sent yet?
  no tool fits:
    - Redirect parcel QX8812034 to my office.
    - Book a courier to collect a box from me at four.
    - Claim compensation for shipment 30119876, which came broken.
  needs no tool:
    - What does "out for delivery" mean?
    - How should I pack a glass vase for the post?
    - Where do I usually find a tracking number?
- name: add_to_shopping_list
  description: Adds an item to the user's shopping list.
  arguments: [item]
  complete:
    - Put eggs on my list.
    - We are out of washing-up liquid. Note it for the next shop.
    - Add brown rice.
    - Remind me to buy batteries when I am at the supermarket.
    - The shopping list needs tinned tomatoes.
    - I just used the last of the coffee, so write that down for me.
    - Can you stick cat litter on the list?
    - One more thing to buy, a birthday card.
    - Don't let me leave the grocer's without lemons.
    - Please include toothpaste in this week's shopping.
  lacks a detail:
    - Add that thing we talked about to my list.
    - Put whatever we have run out of on the shopping list.
    - I need to add something to the list.
    - Add my usual cereal, the brand that I always get.
  no tool fits:
    - Take bananas off my shopping list.
    - Read my shopping list to me.
    - Have the groceries delivered on Friday.
  needs no tool:
    - What goes into pancakes?
    - Does milk keep longer than yoghurt?
    - Give me one tip for spending less on food.
- name: book_table
  description: Reserves a table at a restaurant for today.
  arguments: [restaurant, time, people]
  complete:
    - Book the Olive Tree for four at 7 pm.
    - Two of us would like lunch at Harbour Grill at 12:30.
    - Get me a table for one at Little Saigon, 18:00.
    - Our team of nine wants to eat at the Old Mill at eight tonight.
    - Reserve Casa Verde, 1 pm, three people.
    - My partner and I fancy the Blue Lantern at 9 this evening. Can you arrange it?
    - We will be six, at the Copper Pot, at half past six pm.
    - It is our anniversary. A table for two at Belvedere at 20:15, please.
    - See that five seats are kept for us at Noodle House at noon.
    - Dinner for seven at the Orchard, 7:45 pm.
  lacks a detail:
    - Book the Olive Tree for tonight.
    - Get us a table for four at eight.
    - Reserve Casa Verde at 7 pm for the whole family.
    - Three of us want to go to the Old Mill. Book it.
  no tool fits:
    - Move my booking at Harbour Grill from 7 pm to 8 pm.
    - Does the Blue Lantern have anything vegan on its menu today?
    - Book a double room at the Station Hotel for tonight.
  needs no tool:
    - What is a 15% tip on a bill of 80?
    - What does "à la carte" mean?
    - Is it rude to be late for a reservation?
- name: play_song
  description: Plays a song.
  arguments: [title]
  complete:
    - Play Greensleeves.
    - I would love to hear Amazing Grace.
    - Put on Auld Lang Syne, it is nearly midnight.
    - The baby likes Twinkle Twinkle Little Star. Start it, please.
    - Let's have La Bamba.
    - Scarborough Fair is stuck in my head, so let me listen to it.
    - Can we get Waltzing Matilda going?
    - Music, please. Ode to Joy.
    - Everyone is here and the cake is lit. Cue Happy Birthday.
    - Give me Silent Night on the speaker.
  lacks a detail:
    - Play that song from the advert.
    - Put on my favourite.
    - Play the one that we heard yesterday.
    - I want to hear a song, but its name escapes me.
  no tool fits:
    - Turn the volume down.
    - Buy two tickets for the opera on Saturday.
    - Delete Greensleeves from my library.
  needs no tool:
    - Who composed Ode to Joy?
    - How many strings does a violin have?
    - What is the difference between a verse and a chorus?
