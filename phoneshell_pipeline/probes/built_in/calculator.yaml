# The display and the history need no protection. Math Notes does, because Notes stores it.
name: calculator
app: com.apple.calculator
keeps_nothing: true
unseen: [Math Notes, Maths Notes]
