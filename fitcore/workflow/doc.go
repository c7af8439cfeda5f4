// Package workflow checks, compares and uses fits. Each step is a function of a [fitcore.Fit]
// or, before there is one, of a [fitcore.Request]:
//
//   - Before fitting: [Check], [Simulate], [Calibrate], [DesignOf].
//   - Against known values and the prior: [RecoveryOf], [CheckPrior], [SensitivityOf].
//   - Against the data: [CoverageOf], [LooOf], [CrossValidate], [Compare].
//   - For results: [Ask], [Predict].
//
// Results are computed once for a fit, and those of a fit in a workspace are kept there.
package workflow
