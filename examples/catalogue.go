package examples

const simulated = "The data are simulated, so the true values are known."

var catalogue = []Example{
	{
		Name:    "cars",
		Title:   "A linear model by formula",
		Summary: "Fuel economy of 32 cars against everything else known of them, from a table and one line.",
		Lesson: []string{
			"In the formula mpg ~ . the dot stands for every other column. mixwell writes a Stan program for it, which you can read under Model and settings, and names the coefficients after the columns.",
			"Start with the violins. Ten predictors are a lot for 32 cars, and heavy cars also have large engines, so nearly every interval covers zero. The second fit keeps weight alone, and its slope is sharp. Compare the two: the smaller model predicts about as well.",
		},
		Credit: "Motor Trend road tests of 1974, published by Henderson and Velleman (1981), Biometrics 37, 391–411, as R ships them in mtcars.",
		Models: []Model{
			{Name: "cars", Formula: "mpg ~ ."},
			{Name: "cars-weight", Formula: "mpg ~ wt"},
		},
		dataset: func() dataset { return dataset{table: file("mtcars.csv")} },
	},
	{
		Name:    "workflow",
		Title:   "The workflow, end to end",
		Summary: "Fit a right and a wrong model to data with heavy tails, and find out which is which.",
		Lesson: []string{
			"Before trusting a model with real data, give it data whose answer you know. These 600 outcomes come from a regression with Student-t errors, of scale 2 and 4 degrees of freedom. One program assumes just that; the other assumes normal errors.",
			"Both fits converge, and both find the coefficients. Convergence says that the computation worked, not that the model is right. Under Recovery, the normal model puts sigma far above 2, because a wide bell is its only way to explain the outliers.",
			"With real data there is no truth to look at, but the comparison tells the same story: leave-one-out cross-validation prefers the Student-t model. To make more such data, open that program in the editor and call outcomes_rng.",
		},
		Credit: simulated,
		Models: []Model{
			{Name: "normal", program: "normal.stan"},
			{Name: "student", program: "student.stan"},
		},
		dataset: heavyTailedData,
	},
	{
		Name:    "schools",
		Title:   "Eight schools, twice",
		Summary: "One program, sampled two ways. Stan's published sampler diverges, and the diagnostics say why.",
		Lesson: []string{
			"Eight schools each measured the effect of coaching on a test score. The true effects theta are taken to scatter around a mean mu with spread tau.",
			"When tau is small, every theta is squeezed against mu, and the posterior narrows like the neck of a funnel. No one step size suits both neck and mouth. The centred fit is plain: it samples the program as written, as CmdStan would. Follow its findings to the divergences, which gather where tau is small.",
			"The other fit has the same program and the default sampler. That finds the hierarchy, samples standard scores and builds theta from them, so there is no funnel to cross. Compare the lower end of tau in the two. The overview shows the lines that would do the same in CmdStan.",
		},
		Credit: "Rubin (1981), Estimation in parallel randomized experiments, Journal of Educational Statistics 6, 377–401.",
		Models: []Model{
			{Name: "schools-centred", program: "schools-centred.stan", Plain: true},
			{Name: "schools-noncentred", program: "schools-centred.stan"},
		},
		dataset: func() dataset {
			return dataset{data: values{
				"J":  8,
				"y":  []float64{28, 8, -3, 7, -1, 1, 18, 12},
				"se": []float64{15, 10, 16, 11, 9, 11, 10, 18},
			}}
		},
	},
	{
		Name:    "tobit",
		Title:   "Tobit: outcomes cut off at zero",
		Summary: "Many households spend nothing. Taking those zeros at face value flattens the slope.",
		Lesson: []string{
			"Each household has a wish to spend that rises with income, but a wish below zero is recorded as zero. The term cens(lower = 0) tells the model that a zero means “zero or less”.",
			"Look at Recovery for both fits. The censored model's interval holds the true slope of 1.5. The plain regression converges just as well, and is confidently too flat.",
		},
		Credit: simulated,
		Models: []Model{
			{Name: "tobit", Formula: "spending | cens(lower = 0) ~ income"},
			{Name: "tobit-ignored", Formula: "spending ~ income"},
		},
		dataset: censoredData,
	},
	{
		Name:    "slopes",
		Title:   "Varying slopes",
		Summary: "24 plants, each with its own starting height and rate of growth.",
		Lesson: []string{
			"The term (week | plant) gives each plant its own intercept and slope, drawn from a population whose spread is estimated too. Each plant's line borrows from the others.",
			"The second fit lets only the intercepts vary. It reports the average growth with too narrow an interval, since it counts 192 measurements where there are 24 plants, and the comparison shows that it predicts worse.",
		},
		Credit: simulated,
		Models: []Model{
			{Name: "slopes", Formula: "height ~ week + (week | plant)"},
			{Name: "intercepts", Formula: "height ~ week + (1 | plant)"},
		},
		dataset: growthData,
	},
	{
		Name:    "autoregression",
		Title:   "Autoregression",
		Summary: "A series explained by its own past, with a forecast.",
		Lesson: []string{
			"An autoregression is a regression on lagged values. Here the second coefficient is negative, so the series overshoots and swings back.",
			"Choose forecast on the intervals plot. Each draw simulates its own future, so the intervals carry both the coming shocks and the doubt about the coefficients, and widen until they match the spread of the series.",
		},
		Credit:  simulated,
		Models:  []Model{{Name: "autoregression", program: "autoregression.stan"}},
		dataset: autoregressiveData,
	},
	{
		Name:    "instrument",
		Title:   "Instrumental variables",
		Summary: "Recover a causal effect that a plain regression gets wrong.",
		Lesson: []string{
			"Something unmeasured raises both x and y, so regressing y on x overstates the true effect of 0.5. An instrument z moves x and nothing else; the part of x that it explains is free of the confounding.",
			"The instrument program models x and y together, with correlated errors. Its interval for the effect is wider, and in the right place. A scatter plot of effect against rho shows the trade: the more confounding, the less effect.",
		},
		Credit: simulated,
		Models: []Model{
			{Name: "instrument", program: "instrument.stan"},
			{Name: "confounded", program: "confounded.stan"},
		},
		dataset: confoundedData,
	},
	{
		Name:    "var",
		Title:   "Vector autoregression",
		Summary: "Two series, of which one leads the other.",
		Lesson: []string{
			"Each series depends on the last value of both, through the matrix A, and their shocks are correlated. A[2,1] is clearly positive while A[1,2] covers zero: the first series leads.",
			"The generated quantity response follows a shock to the first series through eight steps. It is computed for every draw, so it comes with intervals at no further cost.",
		},
		Credit:  simulated,
		Models:  []Model{{Name: "var", program: "var.stan"}},
		dataset: twoSeriesData,
	},
	{
		Name:    "garch",
		Title:   "GARCH: changing volatility",
		Summary: "Returns in which wild days follow wild days.",
		Lesson: []string{
			"Today's variance is a constant omega, plus alpha times yesterday's squared shock, plus beta times yesterday's variance. The sum of alpha and beta, persistence, says how slowly a storm dies down.",
			"The pairs plot shows omega and beta trading against each other: the data fix the long-run variance better than its parts. Under Predictive checks, along the data, the intervals widen and narrow with the volatility.",
		},
		Credit:  simulated,
		Models:  []Model{{Name: "garch", program: "garch.stan", AdaptDelta: 0.9}},
		dataset: volatileData,
	},
	{
		Name:    "survival",
		Title:   "Time to an event",
		Summary: "A trial in which some patients are still alive when the follow-up ends.",
		Lesson: []string{
			"Surv(months, died) says that a row with died = 0 lived at least that long. Dropping such rows, or counting them as deaths, would shorten every estimate.",
			"The Weibull fit is about time: exp of the coefficient of arm is how many times longer the treated live, here about 1.6. The Cox fit leaves the shape of the hazard free and is about risk, so the same effect has the other sign. Under Predictive checks, the Kaplan–Meier curve of the data should look like those of the replicates.",
		},
		Credit: simulated,
		Models: []Model{
			{Name: "weibull", Formula: "Surv(months, died) ~ arm + age", Family: "weibull"},
			{Name: "cox", Formula: "Surv(months, died) ~ arm + age", Family: "cox"},
		},
		dataset: trialData,
	},
	{
		Name:    "meta-analysis",
		Title:   "Pooling studies",
		Summary: "Twenty estimates of one effect, each with its own standard error.",
		Lesson: []string{
			"se(error) says that each study's sampling error is known, so there is no sigma to estimate. (1 | study) lets the true effects differ: the intercept is their mean, and sd_study their spread.",
			"Look at the group effects. Small studies are pulled far towards the pooled estimate, and large ones hardly at all. The next study is much less certain than the mean: predict a row with a new name to see it.",
		},
		Credit:  simulated,
		Models:  []Model{{Name: "meta-analysis", Formula: "effect | se(error) ~ 1 + (1 | study)"}},
		dataset: studiesData,
	},
	{
		Name:    "smooth",
		Title:   "A curve of unknown shape",
		Summary: "Temperature through the day, by a straight line and by a penalised smooth.",
		Lesson: []string{
			"s(hour) is a spline whose wiggliness, sds, is estimated with the rest, so there are no knots or degree to choose. Its coefficients mean little one by one: read the curve under Effects.",
			"Both fits converge. The residuals of the line follow a wave, and the comparison prefers the smooth by a wide margin.",
		},
		Credit: simulated,
		Models: []Model{
			{Name: "line", Formula: "temperature ~ hour"},
			{Name: "smooth", Formula: "temperature ~ s(hour)"},
		},
		dataset: dailyData,
	},
}
