# A muon-collider detector for photons, electrons, muons and missing momentum.
#
# The photon figures are those of Delphes's own muon-collider card. That card cannot run on an
# event without tracks, so the calorimeter here is the module Calorimeter, not SimpleCalorimeter.
# The muon and hadron resolutions are simple forms of the size that the card has in the barrel.
# Electrons have the card's tracking efficiency, and their energy from the calorimeter.

set ExecutionPath {
  Propagator MuonTracking MuonSmearing Tracks Calorimeter Visible
  PhotonEfficiency PhotonIsolation ElectronFilter ElectronEfficiency ElectronIsolation
  MuonIsolation MissingET TreeWriter
}

module ParticlePropagator Propagator {
  set InputArray Delphes/stableParticles
  set Radius 1.5
  set HalfLength 2.31
  set Bz 4.0
}

module Efficiency MuonTracking {
  set InputArray Propagator/muons
  set OutputArray muons
  set EfficiencyFormula {
    (energy >= 2.5) * (0.99 * (abs(eta) <= 2.0) + 0.95 * (abs(eta) > 2.0 && abs(eta) < 2.5))
  }
}

module MomentumSmearing MuonSmearing {
  set InputArray MuonTracking/muons
  set OutputArray muons
  set ResolutionFormula { sqrt(0.006^2 + (1.0e-5 * pt)^2) }
}

module Merger Tracks {
  add InputArray Propagator/chargedHadrons
  add InputArray Propagator/electrons
  add InputArray MuonSmearing/muons
  set OutputArray tracks
}

module Calorimeter Calorimeter {
  set ParticleInputArray Propagator/stableParticles
  set TrackInputArray Tracks/tracks
  set ECalEnergyMin 0.5
  set ECalEnergySignificanceMin 1.0
  set SmearTowerCenter true

  # Towers of 0.003 by 0.2 degrees up to |eta| = 1.2, then of 0.02 by 0.8 degrees.
  set pi [expr {acos(-1)}]
  set fine {}
  set coarse {}
  for {set i -900} {$i <= 900} {incr i} { add fine [expr {$i * $pi / 900}] }
  for {set i -225} {$i <= 225} {incr i} { add coarse [expr {$i * $pi / 225}] }
  # Each entry gives the upper edge of a ring.
  for {set i -126} {$i <= -60} {incr i} { add EtaPhiBins [expr {$i * 0.02}] $coarse }
  for {set i -399} {$i <= 400} {incr i} { add EtaPhiBins [expr {$i * 0.003}] $fine }
  for {set i 61} {$i <= 126} {incr i} { add EtaPhiBins [expr {$i * 0.02}] $coarse }

  # Shares of the energy in the electromagnetic and the hadronic part.
  add EnergyFraction {0} {0.0 1.0}
  foreach code {11 22 111} { add EnergyFraction $code {1.0 0.0} }
  foreach code {12 13 14 16} { add EnergyFraction $code {0.0 0.0} }

  set ECalResolutionFormula {
    sqrt((0.01 * energy)^2 + energy * (0.156^2 * (abs(eta) <= 0.78)
      + 0.175^2 * (abs(eta) > 0.78 && abs(eta) <= 0.83) + 0.151^2 * (abs(eta) > 0.83)))
  }
  # A resolution of 0 would make the energy of a charged hadron, or of a stable W, NaN.
  set HCalResolutionFormula { sqrt(1.25^2 + 0.32^2 * energy + (0.05 * energy)^2) }
}

module Merger Visible {
  add InputArray Calorimeter/eflowTracks
  add InputArray Calorimeter/eflowPhotons
  add InputArray Calorimeter/eflowNeutralHadrons
  set OutputArray particles
}

module Efficiency PhotonEfficiency {
  set InputArray Calorimeter/eflowPhotons
  set OutputArray photons
  set EfficiencyFormula {
    (energy >= 2.0) * (0.94 * (abs(eta) < 0.7) + 0.90 * (abs(eta) >= 0.7 && abs(eta) <= 2.5))
  }
}

module Isolation PhotonIsolation {
  set CandidateInputArray PhotonEfficiency/photons
  set IsolationInputArray Visible/particles
  set OutputArray photons
  set DeltaRMax 0.1
  set PTMin 0.5
  set PTRatioMax 0.2
}

module PdgCodeFilter ElectronFilter {
  set InputArray Calorimeter/eflowTracks
  set OutputArray electrons
  set Invert true
  add PdgCode {11}
  add PdgCode {-11}
}

module Efficiency ElectronEfficiency {
  set InputArray ElectronFilter/electrons
  set OutputArray electrons
  set EfficiencyFormula {
    (energy >= 2.0) * (0.95 * (abs(eta) <= 2.0) + 0.85 * (abs(eta) > 2.0 && abs(eta) < 2.5))
  }
}

module Isolation ElectronIsolation {
  set CandidateInputArray ElectronEfficiency/electrons
  set IsolationInputArray Visible/particles
  set OutputArray electrons
  set DeltaRMax 0.1
  set PTMin 0.5
  set PTRatioMax 0.2
}

module Isolation MuonIsolation {
  set CandidateInputArray MuonSmearing/muons
  set IsolationInputArray Visible/particles
  set OutputArray muons
  set DeltaRMax 0.1
  set PTMin 0.5
  set PTRatioMax 0.2
}

module Merger MissingET {
  add InputArray Visible/particles
  set MomentumOutputArray momentum
}

module TreeWriter TreeWriter {
  add Branch PhotonIsolation/photons Photon Photon
  add Branch ElectronIsolation/electrons Electron Electron
  add Branch MuonIsolation/muons Muon Muon
  add Branch MissingET/momentum MissingET MissingET
}
