/** The roofline model: work goes no faster than its bytes can be read, or its operations done. A GB is 10^9 bytes. */

const CONTRACT_ID = 'roofline-model-v1';
const GIGA = 1e9;
const MiB = 2 ** 20;

export interface HardwareProfile {
  readonly bandwidthGbS: number;
  readonly computeGflops: number;
  /** Operations for each parameter in a token. */
  readonly opsPerToken: number;
}

/** Ceilings in tokens a second, where a token reads every parameter once. */
export class RooflineCeiling {
  readonly contractId = CONTRACT_ID;
  readonly modelBytes: number;
  readonly bwCeiling: number;
  readonly computeCeiling: number;
  readonly throughputCeiling: number;
  /** A tie is `compute`. */
  readonly bottleneck: 'bandwidth' | 'compute';

  constructor(parameterCount: number, bitsPerWeight: number, profile: HardwareProfile) {
    const { bandwidthGbS, computeGflops, opsPerToken } = profile;
    this.modelBytes = (parameterCount * bitsPerWeight) / 8;
    this.bwCeiling = this.modelBytes === 0 ? Infinity : bandwidthGbS / (this.modelBytes / GIGA);
    this.computeCeiling = opsPerToken > 0 ? (computeGflops * GIGA) / (parameterCount * opsPerToken) : Infinity;
    this.throughputCeiling = lowerOf(this.bwCeiling, this.computeCeiling);
    this.bottleneck = this.bwCeiling < this.computeCeiling ? 'bandwidth' : 'compute';
  }
}

export interface Measured {
  /** Reading the device's own memory. */
  bandwidthGbS: number;
  /** Billions of integer operations a second: a scan uses no floats. */
  computeGflops: number;
  /** Bringing bytes from the host to the device. */
  uploadGbS: number;
}

/** Ceilings are in MiB a second. */
export interface ScanRoofline extends Measured {
  contractId: string;
  opsPerByte: number;
  bwCeiling: number;
  computeCeiling: number;
  uploadCeiling: number;
  throughputCeiling: number;
  bottleneck: 'bandwidth' | 'compute' | 'upload';
}

/** A scanned MiB is the token and its bytes are the parameters. They must also reach the device: a third ceiling. */
export function scanRoofline({ bandwidthGbS, computeGflops, uploadGbS }: Measured, opsPerByte: number): ScanRoofline {
  const onDevice = new RooflineCeiling(MiB, 8, { bandwidthGbS, computeGflops, opsPerToken: opsPerByte });
  const uploadCeiling = uploadGbS / (MiB / GIGA);
  return {
    contractId: onDevice.contractId,
    bandwidthGbS,
    computeGflops,
    uploadGbS,
    opsPerByte,
    bwCeiling: onDevice.bwCeiling,
    computeCeiling: onDevice.computeCeiling,
    uploadCeiling,
    throughputCeiling: lowerOf(onDevice.throughputCeiling, uploadCeiling),
    bottleneck: uploadCeiling < onDevice.throughputCeiling ? 'upload' : onDevice.bottleneck,
  };
}

/** For bytes that need no upload, as those of a resident block. */
export function withoutUpload(roofline: ScanRoofline): ScanRoofline {
  const { bwCeiling, computeCeiling } = roofline;
  const bottleneck = bwCeiling < computeCeiling ? 'bandwidth' : 'compute';
  return { ...roofline, throughputCeiling: lowerOf(bwCeiling, computeCeiling), bottleneck };
}

/** Unlike `Math.min`, it passes over a NaN. */
function lowerOf(first: number, second: number): number {
  return second < first || Number.isNaN(first) ? second : first;
}
