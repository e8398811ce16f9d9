# The display and the history of sums are nobody's data. Math Notes is: it is kept in Notes.
name: calculator
app: com.apple.calculator
keeps_nothing: true
unseen: [Math Notes, Maths Notes]
